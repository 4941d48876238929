import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fumehood import SkillError, SkillsConfig, TextSummarizeSkill, TextTranslateSkill
from fumehood_skills.builtin.extractive_summary import count_words, extract

from .calling import call


def llm(site):
    return SkillsConfig(llm_base_url=f"{site.url}/v1/", llm_model="tiny", llm_api_key="hush")


def completion(content, ending="stop"):
    return {"choices": [{"message": {"content": content}, "finish_reason": ending}]}


async def test_without_a_model_the_typical_sentences_are_kept():
    text = "Enzymes speed reactions. Lunch was late. Dr. Li heats enzymes to stop reactions."
    result = await call(TextSummarizeSkill(), text=text, max_words=10)
    assert result["summary"] == text.replace("Lunch was late. ", "")
    assert (result["method"], result["model"]) == ("extractive", None)


def test_forms_of_one_word_count_together():
    text = "A hood guards a laboratory. Fans move air. Air is free. Laboratories close hoods."
    assert extract(text, 5) == ("A hood guards a laboratory.", False)


@given(st.text("abc .!\n酵素。", min_size=1), st.integers(1, 10))
def test_an_extract_keeps_to_its_word_limit(text, limit):
    assert count_words(extract(text, limit)[0]) <= limit


async def test_a_wordy_model_is_cut_to_the_limit(site):
    site.reply(completion("<think>hm</think> one two three"))
    result = await call(TextSummarizeSkill(llm(site)), text="long", max_words=2)
    assert (result["summary"], result["method"], result["truncated"]) == ("one two", "model", True)


async def test_a_translation_is_asked_of_the_endpoint(site):
    site.reply(completion("Bonjour", "length"))
    result = await call(TextTranslateSkill(llm(site)), text="Hello", target_language="French")
    assert (result["translation"], result["truncated"]) == ("Bonjour", True)
    [request] = site.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["authorization"] == "Bearer hush"
    assert "into French" in json.loads(request.body)["messages"][0]["content"]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"error": {"message": "bad key hush"}}, 401, "llm_api_key"),
        ({}, 400, "shorter"),
        ({}, 429, "rate limit"),
        (b"<html>", 200, "no text"),
        (completion(None, "content_filter"), 200, "declined"),
    ],
)
async def test_a_failing_model_is_an_error_and_not_a_quiet_extract(site, body, status, message):
    site.reply(body, status)
    with pytest.raises(SkillError, match=message) as failure:
        await call(TextSummarizeSkill(llm(site)), text="long")
    assert "hush" not in failure.value.message


@pytest.mark.parametrize("text", [" ", "x" * 11])
async def test_an_empty_or_overlong_text_is_refused(text):
    with pytest.raises(SkillError, match="Invalid parameters"):
        await call(TextSummarizeSkill(SkillsConfig(max_text_length=10)), text=text)
