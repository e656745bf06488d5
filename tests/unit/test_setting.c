#include "support/unit.h"

#include <iconv.h>
#include <math.h>
#include <stdio.h>

#include "base/vector.h"
#include "settings/quantity.h"
#include "settings/setting.h"
#include "settings/tree.h"

struct shed {
    char name[64];
    int64_t doors;
    double size[3], paint[3];
    bool locked;
    int roof;
    struct error error;
};

static bool read_shed_bytes(struct shed *shed, const void *bytes, size_t length)
{
    static const char *const roofs[] = {"flat", "gabled", NULL};
    *shed = (struct shed){0};
    struct document *document = document_parse("/yard/shed.yaml", bytes, length, &shed->error);
    if (!document)
        return false;
    struct setting *map = setting_require(document_root(document), "shed");
    snprintf(shed->name, sizeof shed->name, "%s", setting_text(setting_require(map, "name"), ""));
    shed->doors = setting_integer(setting_get(map, "door_count"), 0, 9, 1);
    setting_numbers(setting_get(map, "size"), 3, 0, 100, shed->size);
    setting_colour(setting_get(map, "paint"), shed->paint);
    shed->locked = setting_bool(setting_get(map, "locked"), false);
    shed->roof = setting_choice(setting_get(map, "roof"), roofs, 0);
    return document_close(document, &shed->error);
}

static struct shed read_shed(const char *text)
{
    struct shed shed;
    if (!read_shed_bytes(&shed, text, strlen(text)))
        fail_msg("%s\n%s", shed.error.text, text);
    return shed;
}

static void assert_refused(const char *text, const char *part)
{
    struct shed shed;
    if (read_shed_bytes(&shed, text, strlen(text)))
        fail_msg("accepted: %s", text);
    assert_contains(shed.error.text, part);
}

#define NAME "Caf\u00E9 \U0001F3E0"

TEST(values_arrive_with_their_types)
{
    struct shed shed = read_shed("shed: {name: 7, door_count: 2.0, size: [1, 2.5, 1e1], paint: '#ff0033',"
                                 " locked: Yes, roof: Gabled}");
    assert_string_equal(shed.name, "7");
    assert_int_equal(shed.doors, 2);
    assert_true(shed.size[0] == 1 && shed.size[1] == 2.5 && shed.size[2] == 10);
    assert_true(shed.paint[0] == 1 && shed.paint[1] == 0 && shed.paint[2] == 0.2);
    assert_true(shed.locked);
    assert_int_equal(shed.roof, 1);
    assert_int_equal(read_shed("shed: {name: a, door_count: null}").doors, 1);
    assert_true(read_shed("shed: {name: a, paint: '#f03'}").paint[2] == 0.2);
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
    static const char *const spellings[] = {
        "shed:\n  name: " NAME "\n  door_count: 3",
        "\xEF\xBB\xBFshed:\r\n  name: " NAME "\r\n  door_count: 3\r\n",
        "shed:\r  name: " NAME "\r  door_count: 3\r",
        "%YAML 1.2\n---\nshed:\n\t\n\t# note\n  name: !!str " NAME "\n  door_count:\t'3'\n...\n---\n",
        "{\"shed\":{\"name\":\"" NAME "\",\"door_count\":3}}",
        "\t{\n\t\"shed\": {\n\t\t\"name\": \"Caf\\u00e9 \\ud83c\\udfe0\",\n\t\t\"door_count\": 3,\n\t}\n}\n\t",
        "x-base: &base {name: " NAME ", door_count: 1}\nshed:\n  door_count: 3\n  <<: *base",
        "x-a: &a {door_count: 3}\nx-b: &b {name: &n " NAME ", door_count: 4}\nshed: {<<: [*a, *b], name: *n}",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        struct shed shed = read_shed(spellings[i]);
        assert_string_equal(shed.name, NAME);
        assert_int_equal(shed.doors, 3);
    }
    assert_string_equal(read_shed("{\"shed\": {\"name\": \"\\\\ud83c\\\\udfe0\"}}").name, "\\ud83c\\udfe0");
}

TEST(utf16_with_its_mark_works_and_other_wide_encodings_say_what_to_do)
{
    static const char *const encodings[] = {"UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
    for (size_t i = 0; i < 2 * COUNT_OF(encodings); i++) {
        char text[] = "\xEF\xBB\xBFshed:\r\n  name: " NAME "\r\n", wide[256];
        char *in = text + (i % 2 ? 3 : 0), *out = wide;
        size_t left = strlen(in), room = sizeof wide;
        iconv_t converter = iconv_open(encodings[i / 2], "UTF-8");
        assert_int_equal(iconv(converter, &in, &left, &out, &room), 0);
        iconv_close(converter);

        struct shed shed;
        bool works = i == 0 || i == 2;
        if (works) {
            assert_true(read_shed_bytes(&shed, wide, (size_t)(out - wide)));
            assert_string_equal(shed.name, NAME);
        }
        assert_false(read_shed_bytes(&shed, wide, (size_t)(out - wide) - works));
        assert_contains(shed.error.text, "save the file as UTF-8");
    }
}

TEST(an_error_gives_file_line_keys_and_what_to_do)
{
    static const char *const cases[][2] = {
        {"shed:\n  name: a\n  door_cuont: 2",
         "/yard/shed.yaml:3: shed: unknown key \"door_cuont\"; did you mean \"door_count\"?"},
        {"shed:\n  name: a\n  doorCount: 2", "did you mean \"door_count\"?"},
        {"shed:\n  name: a\n  windows: 2", "use name, door_count, size, paint, locked or roof"},
        {"shed:\n  nmae: a", ":2: shed: unknown key \"nmae\"; did you mean \"name\"?"},
        {"shed:\n  name: a\nroof: flat", ":3: unknown key \"roof\"; check the indentation: it belongs in shed"},
        {"\nshed:\n  roof: flat", ":2: shed: a key is missing; add \"name\""},
        {"", ":1: a key is missing; add \"shed\""},
        {"shed:\n  name: null", ":2: shed.name: cannot be null"},
        {"shed: big", ":1: shed: is a single value; give a map of keys"},
        {"- shed", ":1: is a list; give a map of keys"},
        {"shed:\r\n  name: a\r\n  door_count: 10", ":3: shed.door_count: \"10\" is not a whole number from 0 to 9"},
        {"shed:\n  name: a\n  door_count: 1.5", "not a whole number"},
        {"shed:\n  name: a\n  door_count: 1,0", "write decimals with a point"},
        {"shed:\n  name: a\n  size: [1, 2]", ":3: shed.size: give 3 numbers"},
        {"shed:\n  name: a\n  size:\n  - 1\n  - nan\n  - 3", ":5: shed.size[1]: \"nan\" is not a number from 0 to 100"},
        {"shed:\n  name: a\n  size: [1, null, 3]", "shed.size[1]: cannot be null"},
        {"shed:\n  name: a\n  paint: #ff0033", ":3: shed.paint: has no value; give a colour"},
        {"shed:\n  name: a\n  paint: red", "\"red\" is not a colour"},
        {"shed:\n  name: a\n  locked: maybe", "\"maybe\" is not true or false"},
        {"shed:\n  name: a\n  roof: gable", ":3: shed.roof: \"gable\" is not a known value; did you mean \"gabled\"?"},
        {"shed:\n  name: a\n  roof: \"\\e[2J\\n\"", "\"\\x1b[2J\\x0a\" is not a known value; use flat or gabled"},
        {"x-a: &a\n  colour: red\nshed: {<<: *a, name: a}", ":2: shed: unknown key \"colour\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

TEST(broken_yaml_gives_its_line_and_what_to_do)
{
    static const char *const cases[][3] = {
        {"shed:\n  name: a\n  name: b", ":3: ", "\"name\" is already given on line 2"},
        {"# " NAME "\nshed:\n\tname: a", ":3: ", "indent with spaces, not tabs"},
        {"shed:\n  name: a\n  roof:flat\n  locked: no", ":3: ", "with a space after the colon"},
        {"shed:\n  name: a\n    roof: flat", ":3: ", "check the indentation"},
        {"```yaml\nshed: {name: a}\n```", ":1: ", "a Markdown fence"},
        {"{\n  // the shed\n  \"shed\": {\"name\": \"a\"}\n}", ":2: ", "a comment starts with #"},
        {"shed:\n  name:\u00A0a", ":2: ", "no-break space"},
        {"shed:\n  name:\u00A0a\n  roof: flat", ":2: ", "no-break space"},
        {"shed: {name: a,b}", ":1: ", "quotes around a value that holds a comma"},
        {"shed:\n  name: \"C:\\Users\"", ":2: ", "single quotes"},
        {"shed:\n  name: \"a\n\n", "from line 2", "close the quotes"},
        {"# Latin-1: caf\xE9\nshed: {name: a}", ":1: ", "save the file as UTF-8"},
        {"shed:\n  name: caf\xE9", ":2: ", "save the file as UTF-8"},
        {"shed:\n  name: a\x01", ":2: ", "save the file as UTF-8 text"},
        {"shed:\n  name: \"a\\0b\"", ":2: ", "cannot hold a NUL"},
        {"shed:\n  name: !include a", ":2: ", "unknown tag"},
        {"shed: &loop\n  name: *loop", ":2: ", "no anchor of this name ends above"},
        {"shed:\n  <<: 3", ":2: ", "<< takes a map"},
        {"shed:\n  [a]: b", ":2: ", "a key must be text"},
        {"shed: {name: a}\n---\nshed: {name: b}", ":3: ", "a second document"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(cases[i][0], cases[i][1]);
        assert_refused(cases[i][0], cases[i][2]);
    }
}

TEST(alias_bombs_deep_nesting_and_huge_files_are_refused)
{
    char *text = memory_new(DOCUMENT_MAX_BYTES + 2, 1);
    for (int merging = 0; merging < 2; merging++) {
        size_t used = (size_t)snprintf(text, 100, "x-0: &0 {a: 1}\n");
        for (int i = 0; i < 64; i++)
            used += (size_t)snprintf(text + used, 100, "x-%d: &%d {%s: [*%d, *%d, *%d], k%d: *%d }\n", i + 1, i + 1,
                                     merging ? "<<" : "a", i, i, i, i, i);
        assert_refused(text, "with its aliases spelled out");
    }

    size_t used = (size_t)snprintf(text, 100, "x-long: &a ");
    memset(text + used, 'a', MIB);
    snprintf(text + used + MIB, 100, "\nshed: [*a, *a, *a, *a, *a]");
    assert_refused(text, "with its aliases spelled out");

    memset(text, '[', DOCUMENT_MAX_BYTES);
    assert_refused(text, ":1: lists and maps nest more than 32 deep");
    text[DOCUMENT_MAX_BYTES] = '[';
    assert_refused(text, "is over 4 MiB");
    free(text);
}

TEST(a_file_that_cannot_be_read_says_why)
{
    struct error error;
    assert_null(document_read("/", &error));
    assert_string_equal(error.text, "/: Is a directory");
    assert_null(document_read("absent/shed.yaml", &error));
    assert_string_equal(error.text, "absent/shed.yaml: No such file or directory");
}

struct spelling {
    const char *text;
    double value; /* NAN where it must be refused */
};

static void check_spellings(bool (*parse)(const char *, long double *), const struct spelling *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        long double value = 0;
        bool taken = parse(cases[i].text, &value);
        if (isnan(cases[i].value) ? taken : !taken || (double)value != cases[i].value)
            fail_msg("\"%s\" was %s as %Lg", cases[i].text, taken ? "taken" : "refused", value);
    }
}

TEST(numbers_have_their_usual_spellings)
{
    static const struct spelling cases[] = {
        {"-1.5", -1.5}, {"+2e3", 2000}, {".5", 0.5}, {"010", 10},  {"10_000", 10000}, {"0xFF", 255},   {"", NAN},
        {"1 2", NAN},   {"1,000", NAN}, {"1_", NAN}, {"inf", NAN}, {"1.2.3", NAN},    {"1e9999", NAN}, {"3m", NAN},
    };
    check_spellings(quantity_number, cases, COUNT_OF(cases));
}

TEST(sizes_have_their_usual_spellings)
{
    static const struct spelling cases[] = {
        {"512M", 536870912},
        {"512 MiB", 536870912},
        {"512Mi", 536870912},
        {"512m", 536870912},
        {"1.5GB", 1.5e9},
        {"1.5 gb", 1.5e9},
        {"2\u00A0kB", 2000},
        {"1TiB", 1099511627776},
        {"4096", 4096},
        {"12 bytes", 12},
        {"0", 0},
        {"-1M", NAN},
        {"1,5G", NAN},
        {"5 Mbit", NAN},
        {"M", NAN},
        {"50%", NAN},
        {"0x1B", NAN},
        {"1G 512M", NAN},
    };
    check_spellings(quantity_bytes, cases, COUNT_OF(cases));
}

TEST(durations_have_their_usual_spellings)
{
    static const struct spelling cases[] = {
        {"250ms", 250},     {"1.5 s", 1500},       {"30", 30000},  {"5 minutes", 300000},
        {"1h30m", 5400000}, {"1h 30min", 5400000}, {"2d", 1728e5}, {"1 month", NAN},
        {"1h30", NAN},      {"-1s", NAN},          {"1:30", NAN},  {"", NAN},
    };
    check_spellings(quantity_ms, cases, COUNT_OF(cases));
}

TEST(rates_tell_bits_from_bytes)
{
    static const struct spelling cases[] = {
        {"12 Mbit/s", 1.5e6}, {"12Mbps", 1.5e6},  {"12mbps", 1.5e6}, {"12mbit", 1.5e6},    {"12 Mb/s", 1.5e6},
        {"1.5 MB/s", 1.5e6},  {"1.5MBps", 1.5e6}, {"2M", 2097152},   {"2 MiB/s", 2097152}, {"800 kbit/s", 1e5},
        {"12 mb/s", NAN},     {"12 MB/min", NAN}, {"fast", NAN},
    };
    check_spellings(quantity_bytes_per_s, cases, COUNT_OF(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_arrive_with_their_types),
        cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(utf16_with_its_mark_works_and_other_wide_encodings_say_what_to_do),
        cmocka_unit_test(an_error_gives_file_line_keys_and_what_to_do),
        cmocka_unit_test(broken_yaml_gives_its_line_and_what_to_do),
        cmocka_unit_test(alias_bombs_deep_nesting_and_huge_files_are_refused),
        cmocka_unit_test(a_file_that_cannot_be_read_says_why),
        cmocka_unit_test(numbers_have_their_usual_spellings),
        cmocka_unit_test(sizes_have_their_usual_spellings),
        cmocka_unit_test(durations_have_their_usual_spellings),
        cmocka_unit_test(rates_tell_bits_from_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
