"""Finds keys and tokens by their shape: a service's prefix, or a random value for a telling name.

The prefixes and lengths are facts that gitleaks' rules collect. Each pattern starts at a fixed word
and has a bounded length, so a search takes linear time.
"""

import math
import re
import string
from collections import Counter
from collections.abc import Iterator
from functools import cache

from agentcli.base.regex import lazy_regex

Span = tuple[int, int]
MAX_KEY_LENGTH = 8000
_MIN_ENTROPY = 3  # An example such as ghp_xxxxxxxx has less.

# Ordinary names may start so too. Only a long run of letters and digits makes a key of them.
_SHORT_PREFIXES = """
    AKCp api_org_ cmVmd dapi EZAK EZTK ghp_ gho_ ghr_ ghs_ ghu_ gsk_ hf_ ico- lin_api_ npm_ ntn_
    p8e- pnu_ pplx- pul- r8_ rdme_ rubygems_ sgp_ shpat_ shpca_ shppa_ shpss_ xai-
""".split()
# Nothing but a key starts so.
_LONG_PREFIXES = """
    ABSK AGE-SECRET-KEY-1 AIza ATATT3 bedrock-api-key- CLOJARS_ doo_v1_ dop_v1_ dor_v1_ dp.pt.
    dt0c01. duffel_live_ duffel_test_ EAAA EAAC EAAM eyJrIjoi fio-u- FLWSECK- FLWSECK_TEST- fm1a_
    fm1r_ fm2_ fo1_ github_pat_ glagent- glc_ glcbt- gldt- glffct- glft- glimt- gloas- glpat- glptt-
    glrt- glsa_ glsoat- GOCSPX- GR1348941 HRKU- hvb. hvs. LTAI NRAK- NRII- ops_eyJ PMAK-
    pscale_oauth_ pscale_pw_ pscale_tkn_ pypi-AgE rk_live_ rk_prod_ rk_test_ s-s4t2af- s-s4t2ud-
    SG. sha256~ shippo_live_ shippo_test_ sk-admin- sk-ant- sk-or-v1- sk-proj- sk-svcacct- sk_live_
    sk_prod_ sk_test_ sm_aat_ sm_pat_ sm_sat_ sntrys_ sntryu_ sq0atp- sq0csp- tfp_ tk-us- whsec_
    xapp- xkeysib- xoxa- xoxb- xoxe- xoxe.xox xoxp- xoxr- xoxs-
""".split()
_OTHER_SHAPES = (
    r"A(?:KIA|SIA|BIA|CCA)[A-Z2-7]{16}\b",  # AWS
    r"(?:SK[\da-fA-F]{32}|API-[A-Z\d]{26}|4b1d[^\W_]{38})\b",  # Twilio, Octopus, ClickHouse
    r"sk-[^\W_]{20}T3BlbkFJ[^\W_]{20}",  # OpenAI
    r"pat[^\W_]{14}\.[\da-f]{64}",  # Airtable
    r"[ps]at\.[\w-]{22}\.[^\W_]{24}\.[^\W_]{20}",  # Harness
    r"v1\.0-[\da-f]{24}-[\da-f]{146}",  # Cloudflare
    r"\d{5,16}:A[\w-]{34}",  # Telegram
    r"[\w~.]{3}\dQ~[\w~.-]{31,34}",  # Azure
    r"[^\W_]{14}\.atlasv1\.[\w=-]{60,70}",  # Terraform
    r"[^\W_]{6}_[^\W_]{29}_mmk",  # MaxMind
    r"eyJ[\w-]{15,2000}+\.ey[\w-]{15,5000}+\.[\w-]{0,1000}+",  # any JSON Web Token
    r"ZXlK[\w+/-]{40,8000}+=*+",  # the same, in base64
    r"hooks\.slack\.com/(?:services|workflows|triggers)/[\w+/]{43,200}+",
    r"discord(?:app)?\.com/api/webhooks/\d{1,30}/[\w-]{60,200}+",
    r"webhook\.office\.com/webhookb2/[\w@/-]{100,400}+",
)
_KEY_WORDS = "access api auth cred key passw secret token".split()
# A key is often named only for its service, as in DATADOG=….
_SERVICES = """
    adafruit adobe airtable algolia alibaba asana atlassian beamer bitbucket bittrex cloudflare
    codecov cohere coinbase confluence confluent contentful datadog discord droneci dropbox etsy
    facebook fastly finicity finnhub flickr freshbooks gitter gocardless heroku hubspot intercom
    jfrog jira kraken kucoin launchdarkly linkedin looker mailchimp mailgun mapbox mattermost meraki
    messagebird netlify newrelic new_relic nytimes okta plaid sendbird sentry snyk sonar sourcegraph
    squarespace sumologic travis twitch twitter typeform yandex zendesk
""".split()
_NAMED_VALUE = lazy_regex(
    rf"""(?P<name>(?:{"|".join(_KEY_WORDS + _SERVICES)})[\w.-]{{0,20}}+)[\s"']{{0,3}}"""
    r"""(?:=>|[:?]?=|::?|\|\||[,>])[\s"'`]{0,5}+(?=(?P<value>[\w.+/~-]{10,8000}+=*+)(?![\w(\[]))""",
    re.ASCII,
)
_PUBLIC_NAME = lazy_regex(
    r"author(?!i[sz])|access(?:ib|or|ion)|(?:rap|cap|ther)\w*api|api[_.-]?(?:id|name|url|version)"
    r"|key(?:board|word|map|code|frame|ring|stone)|key[_.-]?(?:id|name|file|alias|size|length)\b"
    r"|(?:primary|foreign|pub|public|cache|sort|hot|mon|tur)[_.-]?key|csrf|(?:url|uri|file|path)$"
)
_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)  # It keeps the places.
_WORD = lazy_regex(r"(?<![^\W_])(?:[a-z]{3,}(?![a-z\d])|[A-Z]{3,}(?![^\W_]))|[A-Z][a-z]{2,}")
_UNSPEAKABLE = lazy_regex(r"(?i)[^aeiouy]{5}|^[^aeiouy]*$|^[a-f]*$")
_NAME_IN_CODE = lazy_regex(
    r"(?:[a-z]+\d*\.)?(?:[A-Z]+[a-z]?\d+)+(?:[A-Z][a-z]{2,})+"  # Ed25519PrivateKey
    r"|[a-z]*\d*(?:[._]++[a-z]*+\d*+)++|[A-Z]*\d*(?:_++[A-Z]*+\d*+)++"  # self.x25519_key
)


def service_keys(text: str) -> Iterator[Span]:
    """Find the keys of well-known services."""
    for found in _key_pattern().finditer(text):
        if entropy(found[0]) >= _MIN_ENTROPY and not _is_made_of_words(found["body"] or ""):
            yield found.span()


def random_values(text: str) -> Iterator[Span]:
    """Find random-looking values that follow a name such as `api_key`."""
    for found in _NAMED_VALUE.finditer(lowered := text.translate(_TO_LOWER)):
        name = lowered[max(found.start() - 8, 0) : found.end("name")]
        if not _PUBLIC_NAME.search(name) and _is_random(text[slice(*found.span("value"))]):
            yield found.span("value")


def entropy(text: str) -> float:
    """Return Shannon's entropy of the text, in bits for each character."""
    shares = (count / len(text) for count in Counter(text).values())
    return -sum(share * math.log2(share) for share in shares)


def _is_random(value: str) -> bool:
    """Tell a key from a name, a path or a version, such as `gpt-4o-mini-2024-07-18`."""
    is_mixed = re.search(r"\d[A-Za-z]|[A-Za-z]\d", value) and re.search(r"[\w+/]{6}", value)
    return bool(is_mixed) and entropy(value) >= _MIN_ENTROPY and not _is_made_of_words(value)


def _is_made_of_words(value: str) -> bool:
    words = (word for word in _WORD.findall(value) if not _UNSPEAKABLE.search(word))
    is_mostly_words = sum(map(len, words)) > 0.6 * sum(map(str.isalnum, value))
    return is_mostly_words or bool(_NAME_IN_CODE.fullmatch(value))


@cache
def _key_pattern() -> re.Pattern[str]:
    short, long = ("|".join(map(re.escape, it)) for it in (_SHORT_PREFIXES, _LONG_PREFIXES))
    body = r"[\w+/-]{12,8000}+(?:\.[\w+/-]{6,8000}+){0,3}+=*+"
    shapes = (rf"(?:{long})(?P<body>{body})", rf"(?:{short})[^\W_]{{30,8000}}+", *_OTHER_SHAPES)
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(shapes)})", re.ASCII)
