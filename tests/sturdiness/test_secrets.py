"""No secret reaches a provider, a saved conversation or a diff, and no placeholder a file."""

import json
import random
import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

import agentcli
from agentcli.base.secrets import Mask, hide_secrets
from tests.support.files import write
from tests.support.ollama import call


def key(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


TOKEN, OTHER = f"ghp_{key(36)}", f"sk_live_{key(32)}"
BEGIN, END = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
SECRETS = [  # a text, and what must go from it
    ("GH={}", TOKEN),
    ("\x1b[32m{}\x1b[0m", TOKEN),
    ('{{"log": "first\\n{}"}}', "AKIA" + key(16, "BCDFGHJK234567")),
    ("x" * 63_990 + " {}", TOKEN),
    ("postgres://app:{}@db/app", "hunter2"),
    ("redis://:{}@cache:6379", "p@ss!w0rd"),
    ("amqp://app:{}@mq", "a/b+c9Z"),
    ("https://me@shop.example:{}@proxy:8080", "letmein"),
    ("git+https://{}@git.example/a.git", key(24)),
    ("DB_PASSWORD={}", "swordfish"),
    ("+export SMTP_PASS={}", "c0rrect-horse"),
    ("PGPASSWORD={} psql", "swordfish"),
    ("    POSTGRES_PASSWORD: {}", "swordfish"),
    ("password: {}", "Tr0ub4dor&3"),
    ('{{"password": "{}"}}', "Tr0ub4dor&3"),
    ("PASSWORD = '{}'", "swordfish"),
    ('SECRET_KEY = "{}"', "django-insecure-8#k(2$v!x_9=q"),
    ("Server=db;User Id=sa;Password={};Pooling=true", "Tr0ub4dor"),
    ("mysql --password={} shop", "Tr0ub4dor"),
    ("> Authorization: Bearer {}", key(30)),
    ('headers = {{"Authorization": "Basic {}"}}', "YWxpY2U6aHVudGVyMg=="),
    ("My key is {}", f"sk-{key(40)}"),
    ("Cookie: lang=en; session={}", key(24)),
    ("<password>{}</password>", "Tr0ub4dor"),
    ("mysql -u app -p{} shop", "Tr0ub4dor"),
    ("export DB_PASSWORD='{}'", "open sesame"),
    ("DB_PASSWORD={}", "p(4ss[w0rd"),
    ("aws_secret_access_key = {}", "wJalr/K7MDENG/bPxRfiCYzzqq12KEY"),
    ("curl -s -u alice:{} https://shop.example", "swordfish"),
    ('SECRET_KEY = getenv("SECRET_KEY", "{}")', "django-insecure-8#k(2$v!x_9=q"),
    ("ENV DB_PASSWORD {}", "Tr0ub4dor"),
    ("+- name: DB_PASSWORD\n+  value: {}", "Tr0ub4dor"),
    ('<add key="Password" value="{}"/>', "Tr0ub4dor"),
    ("CREATE USER app WITH PASSWORD '{}';", "Tr0ub4dor"),
    ("deploy --api-key {} --now", key(24)),
    ("docker login -u me -p {}", "Tr0ub4dor"),
    ("mysql -u app -p'{}'", "Tr0ub4dor"),
    ('get(url, auth=("me", "{}"))', "Tr0ub4dor"),
    ("smtp.login(user, '{}')", "Tr0ub4dor"),
    ("app.secret_key = b'{}'", '_5#y2L"F4Q8z'),
    ('password: str | None = "{}"', "Tr0ub4dor"),
    ('password: SecretStr = SecretStr("{}")', "Tr0ub4dor"),
    ('const dbPass: string = "{}";', "Tr0ub4dor"),
    ('{{\\"password\\": \\"{}\\"}}', "Tr0ub4dor"),
    ('{{"password": "{}"}}', "correct-horse"),
    ('password = "{}"', "correct horse battery staple"),
    ("db:\n  password: {0}\nreplica:\n  password: {0}\n", "correcthorse"),
    ("APP_KEY=base64:{}=", key(43)),
    ("https://files.example/a?se=1&sig={}", key(43)),
    ("Authorization: ApiKey {}", key(30)),
    ('{{"Cookie": "session={}"}}', key(24)),
    ("app:{}@tcp(db:3306)/shop", "Tr0ub4dor"),
    ('password = "{0}"\nlogin("{0}")', "Tr0ub4dor"),
    (f"+{BEGIN}\n+{key(64)}\n+{{}}\n+{END}", "c2hvcnQ="),
    (f'"{BEGIN}\\n{{}}\\n{END}"', key(64)),
    (f"{BEGIN}\n{{}}\n", key(64)),
    (f"{{}}\nc2hvcnQ=\n{END}", key(64)),
    ("kind: Pod\n---\nkind: Secret\ndata:\n  a: b2s=\n  shop: {}\ntype: Opaque", "c2VzYW1l"),
]
ORDINARY = f"""\
def login(user: str, password: str, token: Token | None = None, secret: SecretStr = ""): ...
password = request.form["password"]; password = password1; token = tokens[0]
connect(password=password, api_key=settings.API_KEY, PASSWORD=PASSWORD)
TOKEN=os.environ["TOKEN"]
DB_PASSWORD=${{DB_PASSWORD}} API_TOKEN=$TOKEN MAX_TOKEN=4096 PWD=/home/me
PASSWORD = "password"; label = {{"password": "Enter 1 password"}}; pad_token = "<pad_1>"
url = f"postgres://{{user}}:{{password}}@db"; other = "mysql://%s:%s@db" % login
create_engine("postgresql://scott:tiger@localhost"); get("http://localhost:8080/@me")
headers = {{"Authorization": f"Bearer {{token}}"}}; authorization = get_authorization2(request)
docker://ubuntu:noble2@sha256:abc ssh://git@host:org/repo.git@v1
if line == "{BEGIN}": read_until("{END}")
def sign(key: Ed25519PrivateKey | None, credential): ...
    password=credential
names = ["PASSWORD", "OAUTH2_ID"]; fields = ("password", "password2"); run("--token $TOKEN2")
secret = self.x25519_key; api_model = "gpt-4o-mini-2024-07-18"; public_key = "{key(40)}"
hf_hub_download(npm_config_registry); SG.DEFAULT_THEME_NAME; keys = [RSAKey, Ed25519Key]
sha256 = "{key(64, "0123456789abcdef")}"
"""


@pytest.fixture
def leaks(ollama, tmp_path):
    """All that was sent or saved."""

    def text():
        saved = (tmp_path / "home").rglob("sessions/*/*/*.json")
        return json.dumps(ollama.chats) + "".join(path.read_text() for path in saved)

    return text


@pytest.mark.parametrize(("text", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_hidden_and_put_back(text, secret):
    mask, text = Mask(), text.format(secret)
    hidden = mask.hide(text)
    assert not any(secret[at : at + 5] in hidden for at in (0, len(secret) - 5))
    assert (mask.reveal(hidden), hide_secrets(hidden)) == (text, hidden)


@pytest.mark.parametrize("prefix", ["AIza", "glpat-", "hf_", "npm_", "sk-ant-api03-", "xoxb-1-"])
def test_a_services_key_needs_no_name(prefix):
    assert re.fullmatch(
        r"Is \(HIDDEN_SECRET_\d+_\) right", hide_secrets(f"Is ({prefix}{key(36)}) right")
    )
    assert hide_secrets(example := f"{prefix}{'x' * 36}") == example


@pytest.mark.parametrize("name", ["shop_key", "clientAuth", "DATADOG", "İ_credential"])
@pytest.mark.parametrize(
    "alphabet", ["0123456789abcdef", string.ascii_uppercase + string.digits, string.printable[:62]]
)
def test_a_random_value_of_a_telling_name_is_hidden(name, alphabet):
    for length in range(20, 70):
        assert (value := key(length, alphabet))[:5] not in hide_secrets(f'{name}: "{value}"')


def test_ordinary_code_is_left_alone():
    assert hide_secrets(ORDINARY) == ORDINARY


PIECES = [text.format(secret)[-200:] for text, secret in SECRETS]


@given(st.lists(st.sampled_from([*PIECES, "HIDDEN_SECRET_1_", "HIDDEN_SECRET_2_", *" \n\r\"'é="])))
def test_a_mask_keeps_the_lines_and_gives_the_text_back(pieces):
    mask, text = Mask(), "".join(pieces)
    hidden = mask.hide(text)
    assert re.findall(r"[\r\n]", hidden) == re.findall(r"[\r\n]", text)
    assert mask.reveal(hidden) == text


@pytest.mark.parametrize(
    ("arguments", "piped"),
    [
        ([f"Why is {TOKEN} refused?"], ""),
        ([], f"Why is {TOKEN} refused?"),
        (["-f", "-", "Review"], f"+login('{TOKEN}')"),
        (["-f", "app.py", "Review"], ""),
        (["-f", "../outside.txt", "Review"], ""),
        (["Explain the function sign_in"], ""),
    ],
)
def test_nothing_that_the_user_gives_is_sent_or_saved(
    agent, ollama, project, leaks, arguments, piped
):
    write(project, {"app.py": f"def sign_in():\n    go('{TOKEN}')\n", "../outside.txt": TOKEN})
    ollama.will("Ok", "Ok")
    assert agent("ask", *arguments, stdin=piped.encode()).code == 0
    assert agent("ask", "-c", "And then?").code == 0
    assert "HIDDEN_SECRET_" in str(ollama.chats[-1]) and TOKEN[4:] not in leaks()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "DEBUG=true\nDB_PASS=sesame\n"),
        (".env", "\ufeffDEBUG=true\r\n# OLD_TOKEN = 'sesame'\r\n"),
        ("prod.env", "DEBUG=true\nSHOP=9sesame4Xq7\n"),
        (".pgpass", "# DEBUG=true\ndb:5432:shop:app:sesame\n"),
        (".netrc", "# DEBUG=true\nmachine a login b password sesame\n"),
        ("secrets.json", '{\n "DEBUG=true": 1,\n "auth": "open sesame"\n}'),
        (".npmrc", "DEBUG=true\n//shop.example/:_authToken=sesame\n"),
    ],
)
def test_a_file_of_secrets_keeps_only_its_names_and_plain_settings(
    agent, ollama, project, leaks, name, text
):
    write(project, {name: text})
    ollama.will("Ok")
    run = agent("ask", "-f", name, "What is wrong?")
    assert "sesame" not in leaks() and f"in {name} from the model" in run.err
    assert "DEBUG=true" in leaks() or name.endswith("json")


@pytest.mark.parametrize("arguments", [["-f", "-", "Review"], []])
def test_a_piped_diff_of_a_file_of_secrets(agent, ollama, leaks, arguments):
    diff = (
        "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -2 +2 @@ A_PIN=sesame\n"
        "-SHOP_AUTH=sesame\n+DEBUG=true\ndiff --git a/a.py b/a.py\n@@ -1 +1 @@\n+auth = basic\n"
    )
    ollama.will("Ok")
    agent("ask", *arguments, stdin=diff.encode())
    assert "sesame" not in leaks() and "+DEBUG=true" in leaks() and "auth = basic" in leaks()


@pytest.mark.parametrize(
    "text",
    [
        "# Ours\r\nexport SHOP_AUTH=sesame\r\n\r\nDEBUG=true\r\n",
        "--- old/.env\t2020\n+++ new/.env\t2021\n@@ -1 +1 @@\n-SHOP_AUTH=sesame\n\n+DEBUG=true\n",
        "--- a/.env\n+++ /dev/null\n@@ -1 +0,0 @@\n-SHOP_AUTH=sesame\ncommit 1\nSet DEBUG=true",
    ],
)
def test_a_file_of_secrets_is_known_in_piped_text(agent, ollama, leaks, text):
    ollama.will("Ok")
    agent("ask", "-f", "-", "Review", stdin=text.encode())
    assert "sesame" not in leaks() and "DEBUG=true" in leaks()


def test_only_a_file_that_is_allowed_by_name_is_sent_as_it_is(agent, ollama, project, settings):
    write(project, {".env": f"A={TOKEN}\nB_PASS=sesame", "sub/a.txt": OTHER})
    settings('[files]\nallow = [".env", "sub"]')
    ollama.will("Ok")
    agent("ask", "-f", ".env", "-f", "sub/a.txt", "Compare")
    sent = str(ollama.chats)
    assert TOKEN in sent and "sesame" in sent and OTHER not in sent


def test_the_python_api_sends_no_secret(ollama, project, leaks):
    write(project, {".env": f"A={TOKEN}"})
    ollama.will("Ok")
    assert agentcli.ask(f"Is {OTHER} the same?", files=".env").text == "Ok"
    assert TOKEN not in leaks() and OTHER not in leaks()


def test_research_sends_no_secret(agent, ollama, project, site, leaks):
    write(project, {"keys.md": f"We deploy with {OTHER} on Tuesdays."})
    ollama.will(call("read_file", path="keys.md"), "Notes.", "We deploy on Tuesdays. [1]")
    assert agent("research", f"When do we deploy with {TOKEN}?").code == 0
    assert "Tuesdays" in leaks() and TOKEN not in leaks() and OTHER not in leaks()


def test_a_providers_own_key_is_not_sent_in_a_message(agent, openai, settings, monkeypatch):
    settings('api_key_env = "SHOP_KEY"')
    monkeypatch.setenv("SHOP_KEY", value := "plain-0123456789")
    openai.will("Ok")
    agent("ask", f"Is {value} right?")
    assert "Is HIDDEN_SECRET_" in str(openai.chats) and value not in str(openai.chats)


def test_a_secret_from_any_other_source_is_stopped_on_its_way_out(agent, ollama, leaks):
    ollama.will(call("read_file", path=f"{TOKEN}.txt"), f"It is {OTHER}.")
    agent("ask", "Go")
    assert "There is no file" in leaks() and TOKEN not in leaks() and OTHER not in leaks()


def test_a_password_that_the_model_made_up_stays_in_its_answer(agent, ollama):
    ollama.will("Use mysql://app:example1@db", "Ok")
    agent("ask", "Which address?")
    agent("ask", "-c", "Thanks")
    assert "app:example1@db" in str(ollama.chats[-1])


def edit(path, old, new):
    return call("edit_file", path=path, old=old, new=new)


def test_an_attached_file_is_edited_around_its_secret(agent, ollama, project, site):
    before = "index = https://me:hunter2@shop.example\nretries = 3\n"
    write(project, {"a.cfg": before})
    ollama.will(edit("a.cfg", "HIDDEN_SECRET_1_@shop", "HIDDEN_SECRET_1_@mall"), "Done.")
    run = agent("ask", "--edit", "--yes", "--json", "-f", "a.cfg", "Go")
    assert (project / "a.cfg").read_text() == before.replace("shop", "mall")
    assert "me:***@mall" in run.json["edits"][0]["diff"] and "hunter2" not in run.out + run.err


def test_a_secret_of_the_question_can_be_written(agent, ollama, project, site, leaks):
    write(project, {"a.txt": f"old {OTHER}\nnew none\n"})
    ollama.will(edit("a.txt", "new none", f"new {hide_secrets(TOKEN)}"), "Done.")
    agent("ask", "--edit", "--yes", f"Put {TOKEN} there")
    assert (project / "a.txt").read_text() == f"old {OTHER}\nnew {TOKEN}\n"
    assert TOKEN not in leaks()


@pytest.mark.parametrize(
    "written", ["HIDDEN_SECRET_1_", "HIDDEN_SECRET_1", "HIDDEN_SECRET_2_", "HIDDEN_SECRET_1234567_"]
)
def test_no_placeholder_and_no_wrong_secret_is_written(agent, ollama, project, site, written):
    write(project, {"a.txt": TOKEN, "b.txt": f"{OTHER}\nend\n"})
    ollama.will(call("read_file", path="a.txt"), edit("b.txt", "end", written), "No.")
    run = agent("ask", "--edit", "--yes", "--json", "Copy it")
    assert "can only stay" in run.json["steps"][1]["result"]
    assert (project / "b.txt").read_text() == f"{OTHER}\nend\n"
