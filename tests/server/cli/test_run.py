import json

import pytest


def test_run_prints_the_result_and_says_which_backend(fumehood, backend_name, tmp_path):
    (tmp_path / "my data.txt").write_text("3 4")
    code = "print('hi'); sum(map(int, open('my data.txt').read().split()))"
    done = fumehood("run", "-c", code, "--upload", "my data.txt", "--backend", backend_name)
    assert (done.returncode, done.stdout) == (0, "hi\n7\n")
    assert f"run on {backend_name}" in done.stderr.lower()


def test_code_that_fails_exits_with_one_and_its_own_traceback(fumehood, needs_bubblewrap):
    done = fumehood("run", "-c", "1 / 0", "--json", FUMEHOOD_BACKEND="bubblewrap")
    assert done.returncode == 1
    assert json.loads(done.stdout)["error"]["name"] == "ZeroDivisionError"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_script_saved_on_windows_runs(fumehood, needs_bubblewrap, tmp_path, encoding):
    (tmp_path / "s.py").write_bytes("x = 'µ'\r\nord(x)\r\n".encode(encoding))
    assert fumehood("run", "--script", "s.py", "--backend", "bubblewrap").stdout == "181\n"


def test_output_cannot_command_the_terminal(fumehood, needs_bubblewrap):
    done = fumehood("run", "-c", r"print('\x1b]0;title\x07')", "--backend", "bubblewrap")
    assert done.stdout == "\\x1b]0;title\\x07\n"


@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        (["run"], {}, "either -c CODE or --script FILE"),
        (["run", "chemestry", "-c", "1"], {}, "Did you mean chemistry?"),
        (["run", "-c", "1", "--upload", "none.csv"], {}, "does not exist"),
        (["run", "-c", "1"], {"FUMEHOOD_BACKEND": "none"}, "auto, docker, bubblewrap"),
        (["run", "-c", "1"], {"FUMEHOOD_LIMITS__MEMORY": "lots"}, "'lots' is not a size"),
        (["run", "-c", "1"], {"FUMEHOOD_LIMITS": "{"}, "FUMEHOOD_LIMITS__MEMORY"),
        (["serve", "--config", "none.toml"], {}, "none.toml cannot be read"),
    ],
)
def test_bad_input_gets_a_message_and_no_traceback(fumehood, arguments, variables, words):
    done = fumehood(*arguments, **variables)
    assert done.returncode == 2
    assert words in done.stderr
    assert "Traceback" not in done.stderr
