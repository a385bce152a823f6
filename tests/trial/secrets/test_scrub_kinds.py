"""Kinds of line that are easily mistaken for one another, each in several forms."""

import pytest

PASSWORDS = ["Tq4" + "winterElk", "Gm7" + "tulipRay", "Hv5" + "nRt92", "maple" + "River42!"]


@pytest.mark.parametrize("password", PASSWORDS)
@pytest.mark.parametrize(
    "line",
    [
        # A field inside a string, on a line of code
        'String c = "Server=db9;Password=§;";',
        "const dsn = 'host=db user=app password=§ dbname=shop';",
        'return Open("Data Source=db;User ID=sa;Pwd=§");',
        "let url = `jdbc:mysql://db/shop?user=app&password=§`",
        "if mysql --password=§ -e 'select 1'; then",
        # An argument of a call that connects
        "#0 /srv/app/db.php(12): PDO->__construct('mysql:host=db', 'shop', '§')",
        "#1 /var/www/init.php(8): mysqli->__construct('db', 'shop', '§', 'orders')",
        "#2 /var/www/a.php(3): mysqli_real_connect(Object(mysqli), 'db', 'shop', '§', NULL)",
        "#3 /var/www/ftp.php(40): ftp_login(Resource id #5, 'deploy', '§')",
        '$db = new PDO($dsn, $user, "§");',
        'DriverManager.getConnection("jdbc:oracle:thin:@db:1521:xe", "scott", "§");',
        'Sql.newInstance("jdbc:h2:mem:shop", "sa", "§", driver)',
        "new Sequelize('shop', 'app', '§', { host: 'db' })",
        # A user and a password in one value
        "basicAuth: 'builder:§'",
        'auth = "ci-bot:§"',
        "HTTP_BASIC_AUTH=admin:§",
        '{"proxyCredentials": "svc_build:§"}',
        "curl_setopt($ch, CURLOPT_USERPWD, 'ci:§');",
    ],
)
def test_a_password_goes(scrubber, line, password):
    assert scrubber.scrub(line.replace("§", password)) == line.replace("§", "[PASSWORD_1]")


@pytest.mark.parametrize(
    "text",
    [
        # What a token is for, and numbered things
        "Adding job token for job_1700000000123_0007 to the secret manager\n"
        "job_1700000000123_0007 failed: 3 maps lost",
        "Creating password for appattempt_1700000000123_0007_000001",
        "Renewing token for container_e17_1700000000123_0007_01_000002",
        "No token for attempt_1700000000123_0007_m_000003_0 was found",
        "token=application_1700000000123_0042 expired",
        # A key made of several fields
        "addNotification key=0|io.qbz.vpnsvc|7|null|10233",
        "cancel key=0|com.xkcdqrst.mmsvc|1024|tag|10087",
        "evicted key=usr:88231977:cfg:v2:eu",
        # The token that a parser stopped at
        "error: unknown token: axi4_awvalid_q1",
        "syntax error, unexpected token 'u_ddr4_phy_dq0'",
        "parse error near token: AXI4_AWLEN_W8",
        "Unrecognized token: m0AxiRdata32",
        "lexer: token=i2c_sda_oe_n2 line=4",
        # A package and its version
        "No matching version found for left-trim@2.0.0-beta.rc",
        "npm ERR! notarget @acme/ui@10.1.0-next.canary",
        "go: example.com/mod@v1.4.0-rc.one: unknown revision",
        # Names in code and in calls
        "let password = sha256Password;",
        'String sql = "select 1"; String password = userInput2;',
        "connect('db1', 'orders_v2', 'utf8mb4')",
        "signal.connect('clicked', 'onButton2Clicked')",
        "auth: oauth2:client_credentials",
        "auth: 'ldap01:389'",
    ],
)
def test_evidence_stays(scrubber, text):
    assert scrubber.scrub(text) == text


def test_a_real_token_goes_also_when_it_is_called_unknown(scrubber):
    assert scrubber.scrub("unknown token: Zk2Vw9Jb4Rt6" + "HnXq7Lp0") == "unknown token: [TOKEN_1]"


@pytest.mark.parametrize("line", ["postgres://app:{}@db.internal/x", "password={}"])
@pytest.mark.parametrize("password", ["Wint3rPass9", "Summer2026Pwd", "SuperSecretPw9"])
def test_a_password_may_hold_the_word_for_one(scrubber, line, password):
    assert scrubber.scrub(line.format(password)) == line.format("[PASSWORD_1]")
