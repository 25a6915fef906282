from hypothesis import given
from hypothesis import strategies as st

from agentcli.base.text import decode

WORDS = ["#d", "a==1", "{}", "é", "→", "✓ ok", "\n", "<=>", "日本語", "😀", "\x1b[31m"]


@given(
    st.lists(st.sampled_from(WORDS), min_size=1).map("".join),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_short_unicode_text_is_never_taken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding), "input") == text
