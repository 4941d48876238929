import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fumehood.packs.catalogue import Entry, SearchIndex

ENTRIES = [
    Entry("tool", "parse_molecule", "Read a SMILES string with RDKit."),
    Entry("tool", "compute_descriptors", "Calculate properties such as MolWt and TPSA."),
    Entry("tool", "filter_drug_candidates", "Screen molecules by Lipinski's rules."),
    Entry("tool", "compute_fingerprints", "Encode molecules as bit vectors."),
    Entry("tool", "compute_similarity", "Rank molecules by their fingerprints."),
    Entry("tool", "cluster_molecules", "Group by the Butina method."),
    Entry("skill", "drug-screening", "A triage workflow.", "Cluster the molecules. PAINS. " * 50),
    Entry("function", "runPowerFlow", "Solve the network, Größe included."),
]


def names(query, entries=ENTRIES, **options):
    return [entry.name for entry in SearchIndex(entries).search(query, **options)]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("clustering molecules", "cluster_molecules"),
        ("how do I parse a molecule?", "parse_molecule"),
        ("parsing", "parse_molecule"),
        ("rdkit", "parse_molecule"),
        ("property calculation", "compute_descriptors"),
        ("molwt", "compute_descriptors"),
        ("similar", "compute_similarity"),
        ("fingerprint", "compute_fingerprints"),
        ("finger", "compute_fingerprints"),
        ("lipinski", "filter_drug_candidates"),
        ("Drug Screening", "drug-screening"),
        ("pains", "drug-screening"),
        ("running flows", "runPowerFlow"),
        ("GRÖSSE", "runPowerFlow"),
    ],
)
def test_a_query_in_plain_words_finds_the_entry_meant(query, best):
    assert names(query)[0] == best


def test_a_name_outranks_a_description_which_outranks_the_text():
    entries = [
        Entry("skill", "one", "First.", "buffer"),
        Entry("tool", "two", "Buffer."),
        Entry("tool", "make_buffer", "Third."),
    ]
    assert names("buffer", entries) == ["make_buffer", "two", "one"]


def test_an_exact_name_comes_first_even_when_it_is_a_filler_word():
    entries = [Entry("tool", "plots", "Plot a plot."), Entry("tool", "plot", "Draw.")]
    assert names("plot", entries) == ["plot", "plots"]
    assert names("do", [*entries, Entry("tool", "do", "")]) == ["do"]


def test_an_empty_query_lists_the_first_entries():
    assert names("  ", limit=2) == ["parse_molecule", "compute_descriptors"]


def test_nothing_is_found_where_nothing_matches():
    assert names("zeppelin") == names("molecule", []) == names("molecule", limit=-1) == []


@given(st.text())
def test_any_text_is_a_valid_query(query):
    assert len(names(query, limit=3)) <= 3


def test_a_thousand_entries_are_searched_quickly():
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnop", k=7)) for _ in range(5000)]
    others = [
        Entry("skill", f"guide-{n}", "About molecules.", " ".join(chance.choices(words, k=300)))
        for n in range(1000)
    ]
    index = SearchIndex(others + ENTRIES)
    started = time.process_time()
    assert index.search("clustering molecules")[0].name == "cluster_molecules"
    built = time.process_time()
    index.search("screen molecules for drugs")
    assert built - started < 3
    assert time.process_time() - built < 0.1
