#include "base/json.h"
#include "base/redact.h"
#include "base/tests/unit.h"

#include <pthread.h>

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): the cases are joined from macros */
/* Split, so that scanners of this repository do not take them for real. */
#define HF \
    "hf"   \
    "_MadeUpMadeUpMadeUpMadeUpMadeUp1234"
#define KEY "Zq8madeUp0123456789abcdef"
#define PEM(edge)               \
    "-----" edge " RSA PRIVATE" \
    " KEY-----"
#define BODY "TWFkZSB1cCBmb3IgYSB0ZXN0\nbWFkZSB1cCB0b28gMTIzNDU2\nQUI=\n"

static void assert_redacts(const char *text, const char *expected)
{
    AUTO_FREE char *once = redact_string(text), *twice = redact_string(once);
    assert_string_equal(once, expected);
    assert_string_equal(twice, expected);
}

/* The secret of each case stands between « and ». */
static void assert_marked(const char *marked)
{
    AUTO_TEXT struct text text = {0};
    AUTO_TEXT struct text expected = {0};
    for (const char *open; (open = strstr(marked, "«"));) {
        const char *secret = open + strlen("«"), *close = strstr(secret, "»");
        text_addf(&text, "%.*s%.*s", (int)(open - marked), marked, (int)(close - secret), secret);
        text_addf(&expected, "%.*s" REDACTED, (int)(open - marked), marked);
        marked = close + strlen("»");
    }
    text_add(&text, marked);
    text_add(&expected, marked);
    assert_redacts(text_get(&text), text_get(&expected));
}

static void hides_secrets_by_name_and_form(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "docker run -e AWS_SECRET_ACCESS_KEY=«/aB3dE+madeUp/0123456789» -eDB_PASS=«x9» img",
        "env PGPASSWORD=«p@ss&w,rd» MY_TOKEN='«two words»' python t.py",
        "train.py --api-key=«abc» --token «swordfish» --hf_token \"«a b»\" --lr 0.1",
        "Command '['train', '--token', '«swordfish»']' returned 1",
        "{\"apiKey\": \"«a\\\"b»\", 'db_password': b'«x»', \"lr\": 1}",
        "{\\\"client_secret\\\": \\\"«abcd»\\\"}",
        "os.environ[\"WANDB_API_KEY\"] = \"«abcd»\"",
        "password: «swordfish»\nwandb_key: «" KEY "»\n",
        "- name: HF_TOKEN\n  value: «abcd»\n",
        "ENV OPENAI_API_KEY «" KEY "»",
        "Namespace(password=«abc1», lr=1) token=«" KEY "»",
        "Server=db;Pwd=«abc»;AccountKey=«YWJj+/==»;Suffix=core",
        "HF_TOKEN_2=«" KEY "» SERVICE_KEY=«123e4567-e89b-12d3-a456-426614174000»",
        "cannot read https://bob:«p@ss»@host/a.tar?X-Amz-Signature=«abc»&X-Amz-Expires=60",
        "s3://id:«ab/cd+e»@bucket redis://:«pw»@host https://«" KEY "»@host/a.git",
        "(https://a.example/b?sv=1&amp;sig=«ab%2Bc%3D») https://a.example/?token=«abc»",
        "next=https%3A%2F%2Fbob%3A«pw»%40host https:\\/\\/bob:«pw»@host",
        "Authorization: Basic «Ym9iOnB3» {'Authorization': 'Bearer «abcd»'}",
        "Cookie: «session=abc; b=c»\ncurl -s -u bob:«pw» host; wandb login «" KEY "»",
        "bad «" HF "», a\\n«" HF "» «AKIA"
        "MADEUPMADEUP1234» «eyJ"
        "hbGciOiJ9.eyJzdWIiOiJ9.c2ln».",
        PEM("BEGIN") "\n«" BODY "»" PEM("END"),
        PEM("BEGIN") "\n«" BODY "»",
        "«" BODY "»" PEM("END"),
        "\033[33mapi_key\033[0m=\033[32m'«abcd»'\033[0m",
        "HF_TOKEN=\\x1b[1m«abcd»\\x1b[0m and «hf\033[31m_MadeUp\033[0mMadeUpMadeUpMadeUpMadeUp12»",
        "secret: «signature»\nthe signature is wrong; api_key: «" KEY "» is «" KEY "»",
        "ftp://user:«password»@host needs a password",
        "DB_PASSWORD=«x(y» KAGGLE_KEY=«made-up-1» token: «MADEUP-value»\napi_key: |\n  «abcd»\n",
        "machine host login bob password «pw»\n<SecretAccessKey>«ab/c»</SecretAccessKey>",
        "│ api_key    │ «madeup1234» │\n| db_password | «madeup5678» |",
        "401 for «hunter2», as DB_PASSWORD=«hunter2» is wrong",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_marked(cases[i]);
}

static void leaves_innocent_text_alone(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "TOKENIZERS_PARALLELISM=false MAX_TOKENS=4096 PAD_TOKEN=endoftext LABEL_KEY=category",
        "--max-tokens 512 --tokenizer bert-base --key image --eos-token </s> --pad_token [PAD]",
        "--use_auth_token train.py --initializer_token painting --forward-pass fused",
        "--token --lr 1",
        "pad_token=<pad> eos_token='<|endoftext|>' pad_token_id=50256 token_type_ids=[0, 1]",
        "{'token': 2023, 'token_str': 'this', '__key__': 'n01440764_10026', 'key': '" KEY "'}",
        "grad_pass: CustomGraphPassType, mode_key = torch._C._TorchDispatchModeKey.FAKE",
        "| api_key | required |\n│ eos_token │ endoftext2 │ login with a password <password>",
        "KeyError: 'label'\nKeyError: '" KEY "'\nUnexpected token: foo\ntokens/s: 123456789",
        "SSH_AUTH_SOCK=/tmp/ssh-Xa81bC92kk/agent.7 HF_TOKEN_PATH=/root/token PWD=/home/Bob1234567",
        "GOOGLE_APPLICATION_CREDENTIALS=/etc/Keys/sa.json --private-key ~/.ssh/id_rsa",
        "sample_key=0123456789abcdef0123456789abcdef cache_key: 0123456789abcdef01234567",
        "docker://image:tag@sha256:0123456789abcdef hdfs://host:8020/a@b git@host:a/b.git",
        "https://host/a.tar?versionId=0123456789abcdef0123456789&key=train/a.tar",
        "login(token=hf_token, api_key=os.environ[\"K\"], password=args.password, secret=None)",
        "def f(api_key: str, password: Optional[str] = None): if token == other",
        "Invalid password: authentication failed. The secret is out. Set HF_TOKEN first.",
        "HF_TOKEN=$HF_TOKEN --api-key=\"${KEY}\" PASSWORD=*** API_KEY=<yours> HF_TOKEN= x",
        "hf_hub_download sk-learn-compatible-estimators dataset_path=/data/a1b2c3d4e5f6 passed: 12",
        "key_padding_mask=tensor([1]) past_key_values=None monkey=a1b2c3d4e5f6a7b8c9 author: Bob",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_redacts(cases[i], cases[i]);
}

static void hides_learned_values_in_any_spelling(void **state)
{
    (void)state;
    redact_learn((char *[]){"A_PASSWORD=it's a \"p/w\" é", "--token", "Learned0123456789abcdefXYZ",
                            "B_PASSWORD=test", "C_PASSWORD=train1", "--max-tokens", "12345678",
                            "URL=db://bob:p%40ssword@host", NULL});
    static const char *const cases[] = {
        "a «it's a \"p/w\" é» b",
        "\"«it's a \\\"p\\/w\\\" \\u00e9»\" '«it\\'s a \"p/w\" \\xc3\\xa9»'",
        "«it%27s%20a%20%22p%2Fw%22%20%C3%A9» «it&#39;s a &quot;p/w&quot; é» «p@ssword»",
        "q=«it%27s+a+%22p%2Fw%22+%C3%A9»&b=1",
        "x«Learned0123456789abcdefXYZ»y «Learned\033[1;36m0123456789\033[0mabcdefXYZ»",
        "cut «Learned0123456»... wrapped «Learned012345»\n«6789abcdefXYZ»",
        "«train1» is hidden, but not train10, /data/test or 12345678",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_marked(cases[i]);
}

static void no_tail_keeps_part_of_a_secret(void **state)
{
    (void)state;
    AUTO_TEXT struct text text = {0};
    text_add(&text, "API_KEY=QQQQQQQQQQQQ end");
    for (size_t length = 0; length <= text.length; length++) {
        AUTO_FREE char *tail = redact_tail(&text, length);
        assert_null(strchr(tail, 'Q'));
        assert_true(length < 3 || ends_with(tail, "end"));
    }
}

static void shell_lines_name_variables(void **state)
{
    (void)state;
    redact_learn((char *[]){"MY_SECRET=Inherited123", NULL});
    clearenv();
    setenv("DB_PASSWORD", "another", 1);
    static const char *const cases[][2] = {
        {"--db-password|mine", "--db-password \"$DB_PASSWORD_2\""},
        {"--env|WANDB_API_KEY=a b|--api-key=abc||it's",
         "--env WANDB_API_KEY=\"$WANDB_API_KEY\" --api-key=\"$API_KEY\" '' 'it'\\''s'"},
        {"A_PASSWORD=no way|B_PASSWORD=$X!y|C_PASSWORD=none",
         "A_PASSWORD=\"$A_PASSWORD\" B_PASSWORD=\"$B_PASSWORD\" C_PASSWORD=none"},
        {"--token|abc|--token|def|--token|abc",
         "--token \"$TOKEN\" --token \"$TOKEN_2\" --token \"$TOKEN\""},
        {"--docker-arg=--env=DB=db://bob:pw@host|https://bob:pw@host/a?b",
         "--docker-arg=--env=DB=\"$DB\" https://bob:\"$URL_PASSWORD\"'@host/a?b'"},
        {"sh|-c|HF_TOKEN=abc run Inherited123",
         "sh -c HF_TOKEN=\"$HF_TOKEN\"' run '\"$MY_SECRET\""},
        {"-H|Authorization: Bearer abcd|{\"password\": \"x\"}",
         "-H 'Authorization: Bearer '\"$AUTHORIZATION\" '{\"password\": \"'\"$PASSWORD\"'\"}'"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_STRINGS struct strings words = {0};
        strings_split(&words, cases[i][0], '|');
        AUTO_FREE char *line = redact_shell_line(&words);
        assert_string_equal(line, cases[i][1]);
        assert_redacts(line, line);
    }
}

static void json_keeps_its_meaning(void **state)
{
    (void)state;
    static const char format[] = "{ss s[sss] s{ss ss} si}";
    AUTO_JSON json_t *tree =
        json_pack(format, "fidelity", "simulated", "command", "t", "--password", "simulated",
                  "more", "tail", "bad simulated\n", "api_key", "abc", "n", 1);
    AUTO_JSON json_t *expected =
        json_pack(format, "fidelity", "simulated", "command", "t", "--password", REDACTED, "more",
                  "tail", "bad " REDACTED "\n", "api_key", REDACTED, "n", 1);
    redact_json(tree);
    assert_true(json_equal(tree, expected));
}

/* Each of these would take hours if a pattern looked at the rest of the text from every place. */
static void long_repeats_end_and_hide_nothing_after_them(void **state)
{
    (void)state;
    static const char *const units[] = {
        "token=",     "token=a", "key",    "password=(", "password=\"",
        "a://b:",     "\\",      "\033[",  "eyJ-",       "0123456789abcdef\n",
        PEM("BEGIN"), "curl ",   "A_KEY:", "secret ",    "a",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
        AUTO_TEXT struct text text = {0};
        while (text.length < 2000000)
            text_add(&text, units[i]);
        text_add(&text, " .\nAPI_KEY=abc " HF);
        AUTO_FREE char *tail = redact_tail(&text, 29);
        assert_string_equal(tail, "API_KEY=" REDACTED " " REDACTED);
    }
}

static void *learn_and_redact(void *name)
{
    for (int i = 0; i < 50; i++) {
        AUTO_FREE char *word = xformat("X_TOKEN=%d-thread-%s", i, (char *)name);
        redact_learn((char *[]){word, NULL});
        AUTO_FREE char *redacted = redact_string(strchr(word, '=') + 1);
        if (strcmp(redacted, REDACTED) != 0)
            return name;
    }
    return NULL;
}

static void threads_learn_and_redact_at_once(void **state)
{
    (void)state;
    char *names[] = {"a", "b", "c", "d"};
    pthread_t threads[ARRAY_LENGTH(names)];
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, learn_and_redact, names[i]), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hides_secrets_by_name_and_form),
        cmocka_unit_test(leaves_innocent_text_alone),
        cmocka_unit_test(hides_learned_values_in_any_spelling),
        cmocka_unit_test(no_tail_keeps_part_of_a_secret),
        cmocka_unit_test(shell_lines_name_variables),
        cmocka_unit_test(json_keeps_its_meaning),
        cmocka_unit_test(long_repeats_end_and_hide_nothing_after_them),
        cmocka_unit_test(threads_learn_and_redact_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
/* NOLINTEND(bugprone-suspicious-missing-comma) */
