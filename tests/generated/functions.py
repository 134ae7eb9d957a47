"""The scalar functions that only DuckDB checks."""

from operators import Operation, dividing, duckdb_double

# Arguments that must be constants, or that would make a result huge.
NOT_A_JSON_NUMBER = "regexp_replace($0, '(?i)^ *-?(nan|inf)', '?')"
CONSTANTS = {
    "small": ["0", "1", "2", "3", "5", "(-1)", "(-2)", "(-4)", "9"],
    "digits": ["0", "1", "2", "3", "-1", "-2"],
    "fill": ["'x'", "'é-'", "''"],
    "like": ["'a%'", "'%b%'", "'_'", "'%'", "''", "'a_c'", "'%É%'", "'_b%'", "'%a_a'"],
    "regex": ["'a'", "'a|b'", "'^.'", "'[a-c]+'", r"'\d+'", "'.$'", "'x*'", "''", r"'\s'", r"'\pL'", "'a.b'"],
    "groups": ["'(a)(b)?'", "'(.)(.)'", r"'(\w+) (\w+)'", "'(an)+(a)'"],
    "group": ["0", "1", "2"],
    "options": ["'i'", "'s'", "'l'", "'c'"],
    "unit": [f"'{unit}'" for unit in ["year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond"]],
    "part": [
        f"'{part}'"
        for part in ["year", "quarter", "month", "week", "day", "hour", "minute", "second", "dow", "doy", "isodow", "isoyear"]
    ],
    "width": [f"INTERVAL '{width}'" for width in ("7 minutes", "1 hour", "5 hours", "1 day", "3 days", "14 days")],
    "time_text": ["'2024-03-10 07:00:00'", "'2024-12-30'", "'2021-01-03T12:30:45.5'", "'2024-02-29 23:59'"],
    "clock": ["'00:00'", "'7:00'", "'12:30:45.5'", "'23:59:59'"],
    "span_text": ["'90 minutes'", "'5m'", "'-1 hour 30 minutes'", "'1h -30m 1s'", "'1 sec ago'", "'-01:30:00'", "'1.5ms'"],
    "width_text": ["'5 minutes'", "'7m'", "'1 week'", "'1 month'", "'5 months'", "'1 quarter'", "'1 year'", "'7y'"],
    "months": [
        *(f"INTERVAL '{text}'" for text in ["1 month", "-13 mons", "1 year 2 months", "-1 year 2 months 3 days 04:05:06"]),
        *["INTERVAL 1 MONTH", "INTERVAL 4 YEARS", "INTERVAL '3' MONTH", "'1.5 years'::interval", "3 * INTERVAL 1 MONTH"],
        "(INTERVAL 1 MONTH - INTERVAL 1 DAY)",
    ],
    "month_width": ["INTERVAL 1 MONTH", "INTERVAL 6 MONTHS", "INTERVAL 1 YEAR", "INTERVAL '1 year 5 months'"],
    # The two time zone databases agree on these zones from 1900 on.
    "zone": ["'America/New_York'", "'Europe/London'", "'Asia/Tokyo'", "'Australia/Lord_Howe'", "'UTC'"],
    "integer_text": ["'0x1F'", "'0Xff'", "'0b101'", "'0x'", "'-0x1'", "'0b2'", "'0x7FFFFFFFFFFFFFFF'"],
    "json": [
        """'{"a": {"b": [1, 2.50, "x", null, 1e2]}, "c": "7", "a b": true, "d": [{"e": 1}, {"e": "2"}, {}]}'""",
        r"""'[[1, -0.5e-7], {"a": "\u00e9\n\"\u001f"}, "c", 12345678901234567890123]'""",
        *["""'{"a": 1, "a": 2, "c": null}'""", """'"a"'""", "' 5 '", "'null'", "'[]'", """'{"a": '""", "''"],
    ],
    "path": [
        *["'a'", "'c'", "'$'", "'$.a'", "'$.a.b[1]'", "'$.a.b[#-1]'", "'$.a.b[-2]'", "'$.a.b[9]'", "'$[1].a'", "'$[0][1]'"],
        *["""'$."a b"'""", "'/a/b/2'", "'/1/a'", "'$.d[1].e'", "0", "1", "3", "(-2)"],
    ],
    "wildcard": ["'$.*'", "'$[*]'", "'$.a.b[*]'", "'$.d[*].e'", "'$[*][*]'"],
    "format": ["'%Y-%m-%d %H:%M:%S.%f'", "'%y %j %b %B'", "'%a %A %w %u'", "'%U %W %V %G'", "'%I%p %-d/%-m %g %%'", "'%c|%x|%X'"],
}

CALLS = {
    "bool": """
        isnan(<double>); isinf(<double>); isfinite(<double>); (<int> BETWEEN <small> AND <small>)
        (<string> NOT BETWEEN 'a' AND 'b'); (<long> IN (<small>, <small>, NULL)); (<string> NOT IN ('a', '', 'é'))
        contains(<string>, <string>); starts_with(<string>, <string>); ends_with(<string>, <string>)
        (<string> LIKE <like>); (<string> NOT LIKE <like>); (<string> ILIKE <like>); (<string> LIKE <string>)
        (<string> LIKE '!%%' ESCAPE '!'); (<string> SIMILAR TO <regex>); regexp_matches(<string>, <regex>)
        regexp_matches(<string>, <regex>, <options>); regexp_full_match(<string>, <regex>)
        list_contains(<long[]>, <long>); list_contains(<string[]>, <string>); list_has_any(<long[]>, <long[]>)
        list_has_all(<string[]>, <string[]>); (<long[]> = <long[]>); (<string[]> < <string[]>)
        (<timestamp> >= <time_text>); (<time_text> = <timestamp>); (<timestamp> BETWEEN <time_text> AND <time_text>)
        (<timestamp> IN (<time_text>, <time_text>)); (<interval> < <span_text>); (CAST(<timestamp> AS time) >= <clock>)
        (CAST(<timestamp> AS date) = '2024-03-10'); json_valid(if(<bool>, <json>, <json>))
        CAST(<int> AS bool); TRY_CAST(<string> AS bool)
    """,
    "int": """
        (<int> & <int>); (<int> | <int>); xor(<int>, <int>); (~ <int>); (<int> << <int>); (<int> >> <int>)
        CAST(bit_count(<int>) AS int); CAST(bit_count(<long>) AS int); CAST(sign(<double>) AS int); CAST(sign(<long>) AS int)
        ascii(<string>); unicode(<string>); CAST(list_position(<long[]>, <long>) AS int)
        TRY_CAST(<long> AS int); TRY_CAST(<string> AS int); if(<bool>, <int>, <int>)
        CASE <string> WHEN 'a' THEN <int> WHEN '' THEN <int> ELSE <int> END
    """,
    "long": """
        (<long> & <long>); (<long> | <int>); xor(<long>, <long>); (~ <long>); (<long> << <long>); (<long> >> <long>)
        gcd(<long>, <long>); lcm(<long>, <long>); trunc(<long>); ifnull(<long>, <int>)
        length(<string>); strlen(<string>); strpos(<string>, <string>); CAST(<string> AS bigint); TRY_CAST(<double> AS bigint)
        len(<long[]>); <long[]>[<small>]; list_extract(<long[]>, <int>); list_first(<long[]>); list_last(<long[]>)
        list_min(<long[]>); list_max(<long[]>); list_count(<string[]>); CAST(list_unique(<long[]>) AS bigint)
        CAST(list_sum(<long[]>) AS bigint); date_part(<part>, <timestamp>); date_diff(<unit>, <timestamp>, <timestamp>)
        year(<timestamp>); quarter(<timestamp>); month(<timestamp>); week(<timestamp>); day(<timestamp>); hour(<timestamp>)
        minute(<timestamp>); second(<timestamp>); millisecond(<timestamp>); microsecond(<timestamp>); dayofyear(<timestamp>)
        dayofweek(<timestamp>); isodow(<timestamp>); isoyear(<timestamp>); yearweek(<timestamp>); extract(minute FROM <timestamp>)
        date_diff(<unit>, <time_text>, <timestamp>); hour((<timestamp>)::timestamptz AT TIME ZONE <zone>)
        TRY_CAST(if(<bool>, <integer_text>, <integer_text>) AS bigint); TRY_CAST((if(<bool>, <json>, <json>) ->> <path>) AS bigint)
        CAST(json_array_length(if(<bool>, <json>, <json>)) AS bigint)
        epoch_ms(<timestamp>); epoch_us(<timestamp>); epoch_ns(<timestamp>); epoch_ms(<interval>); second(<interval>)
    """,
    "double": """
        round(<double>); trunc(<double>); floor(<double>); ceil(<double>); sqrt(<double>)
        cbrt(<double>); pow(<double>, <double>); pow(<int>, <small>); exp(<double>); ln(<double>); log(<double>); log2(<double>)
        log10(<long>); log(<double>, <double>); sin(<double>); cos(<double>); tan(<double>); asin(<double>); acos(<double>)
        atan(<double>); atan2(<double>, <double>); sinh(<double>); cosh(<double>); tanh(<double>); degrees(<double>)
        radians(<double>); (<double> * pi()); TRY_CAST(<string> AS double)
        epoch(<timestamp>); epoch(<interval>); list_avg([<int>, <int>, <int>]); list_avg(range(<int> % 6))
    """,
    "decimal": """
        abs(<decimal>); (- <decimal>); CAST(round(<decimal>, <digits>) AS decimal(20,4)); CAST(floor(<decimal>) AS decimal(20,4))
        CAST(ceil(<decimal>) AS decimal(20,4)); CAST(trunc(<decimal>) AS decimal(20,4)); CAST(<decimal> * 0.29 AS decimal(20,4))
        CAST(CAST(<decimal> AS decimal(6,1)) AS decimal(20,4))
        CAST(CAST(<double> AS decimal(12,2)) AS decimal(20,4)); CAST(list_sum([<decimal>, <decimal>]) AS decimal(20,4))
    """,
    "string": r"""
        concat(<string>, <string>, <int>); concat_ws(<string>, <string>, <string>); lower(<string>); upper(<string>)
        substring(<string>, <small>); substring(<string>, <small>, <small>); substring(<string>, <int>, <int>)
        left(<string>, <int>); right(<string>, <int>); trim(<string>); ltrim(<string>); rtrim(<string>); trim(<string>, <string>)
        ltrim(<string>, <string>); rtrim(<string>, <string>); lpad(<string>, <small>, <fill>); rpad(<string>, <small>, <fill>)
        repeat(<string>, <small>); replace(<string>, <string>, <string>); translate(<string>, <string>, <string>)
        reverse(<string>); chr(<int>); bin(<long>); hex(<long>); hex(<int>)
        to_base64(encode(<string>)); decode(from_base64(to_base64(encode(<string>)))); format('{}:{:>5}', <string>, <long>)
        printf('%5d|%s', <int>, <string>)
        regexp_extract(<string>, <regex>); regexp_extract(<string>, <groups>, <group>); regexp_replace(<string>, <regex>, '-')
        regexp_replace(<string>, <regex>, '-', 'g'); regexp_replace(<string>, <groups>, '\2\1'); regexp_escape(<string>)
        <string[]>[<small>]; list_max(<string[]>); array_to_string(<string[]>, '-'); array_to_string(<long[]>, '')
        strftime(<timestamp>, <format>); dayname(<timestamp>); monthname(<timestamp>); CAST(<bool> AS varchar)
        CAST(json_extract(if(<bool>, <json>, <json>), <path>) AS varchar); (if(<bool>, <json>, <json>) ->> <path>)
        json_extract_string(if(<bool>, <json>, <json>), <path>); (if(<bool>, <json>, <json>) -> <path> ->> <path>)
        (<string> || (<timestamp>)::date)
        CAST(<long[]> AS varchar); CAST(<string[]> AS varchar)
        CAST({a: <string>, b: [<timestamp>], c: (<int>, <bool>)} AS varchar)
        hex(<string>); CAST(<timestamp> AS varchar)
        CAST(CAST(<decimal> AS decimal(20,4)) AS varchar)
    """,
    "timestamp": """
        CAST(date_trunc(<unit>, <timestamp>) AS timestamp); time_bucket(<width>, <timestamp>); date_add(<timestamp>, <interval>)
        time_bucket(<width>, <timestamp>, INTERVAL '90 minutes'); CAST(last_day(<timestamp>) AS timestamp); epoch_ms(<int>)
        make_timestamp(CAST(<int> AS bigint)); make_timestamp(2024, <int>, <small>, <group>, 59, 1.5e0)
        CAST(make_date(2023, <int>, 29) AS timestamp); try_strptime(<string>, '%d')
        CAST(CAST(<timestamp> AS varchar) AS timestamp); CAST((<timestamp>)::date AS timestamp)
        CAST(CAST(CAST(<timestamp> AS varchar) AS date) AS timestamp); coalesce(<timestamp>, <time_text>)
        CASE WHEN <bool> THEN <time_text> ELSE <timestamp> END; (<timestamp> + <span_text>); time_bucket(<width_text>, <timestamp>)
        (<timestamp> + <months>); (<timestamp> - <months>); date_add(<timestamp>, <months>); time_bucket(<month_width>, <timestamp>)
        (<timestamp> + INTERVAL (<int> % 30) MONTH); (<timestamp> - INTERVAL (<int> % 5) YEAR)
        ((<timestamp>)::timestamptz AT TIME ZONE <zone>); timezone(<zone>, CAST(<timestamp> AS timestamptz))
        ((<timestamp>)::timestamp AT TIME ZONE <zone>)::timestamp; ((<timestamp>)::timestamp AT TIME ZONE 'UTC' AT TIME ZONE <zone>)
        ((((<timestamp>)::timestamptz AT TIME ZONE 'Europe/London')::date + TIME '01:30') AT TIME ZONE <zone>)::timestamp
        time_bucket(<month_width>, (<timestamp>)::timestamptz, <zone>)::timestamp
        strptime(strftime(<timestamp>, '%d %b %Y %I:%M:%S.%f %p'), '%d %b %Y %I:%M:%S.%f %p')
    """,
    "interval": """
        (<interval> - <interval>); (<interval> * <group>); (<timestamp> - TIMESTAMP '2024-01-01 00:00:01'); to_microseconds(<int>)
        to_milliseconds(<int>); to_seconds(<int> % 1000); to_minutes(<int> % 1000); to_hours(<int> % 1000); to_days(<int> % 100)
        coalesce(<interval>, <span_text>); (<interval> + INTERVAL <span_text>); CAST(if(<bool>, <span_text>, <clock>) AS interval)
    """,
    "long[]": """
        [<long>, <long>]; <long[]>[<small>:<small>]; list_slice(<long[]>, <int>, <int>); list_concat(<long[]>, <long[]>)
        list_append(<long[]>, <long>); list_prepend(<long>, <long[]>); list_reverse(<long[]>); list_sort(<long[]>)
        list_sort(<long[]>, 'DESC', 'NULLS FIRST'); list_reverse_sort(<long[]>); list_sort(list_distinct(<long[]>))
        CAST(CAST(list_sort(list_distinct(<long[]>)) AS varchar) AS bigint[]); range(<int> % 6); range(<int> % 6, <small>, <small>); generate_series(<int> % 6, <small>)
    """,
    "string[]": """
        [<string>, <string>]; string_split(<string>, <string>); regexp_extract_all(<string>, <regex>); list_sort(<string[]>)
        regexp_extract_all(<string>, <groups>, <group>); regexp_split_to_array(<string>, <regex>); (<string[]> || <string[]>)
        json_extract_string(if(<bool>, <json>, <json>), <wildcard>); CAST((if(<bool>, <json>, <json>) -> <wildcard>) AS varchar[])
    """,
}

FUNCTIONS = [
    *(
        Operation(result, call.strip(), can_fail=True)
        for result, calls in CALLS.items()
        for call in calls.strip().replace("\n", ";").split(";")
    ),
    Operation("double", "(<double> % <double>)", duckdb=dividing("$0 % $1"), can_fail=True),
    Operation("decimal", "(<decimal> % <decimal>)", duckdb=dividing("$0 % $1"), can_fail=True),
    Operation("double", "fmod(<double>, <double>)", duckdb=dividing("fmod($0, $1)"), can_fail=True),
    Operation("double", "fdiv(<double>, <double>)", duckdb=dividing("fdiv($0, $1)"), can_fail=True),
    Operation("double", "(<decimal> + <double>)", duckdb=f"({duckdb_double('decimal', '$0')} + $1)", can_fail=True),
    # DuckDB has types of their own for times of day, and no hexadecimal or binary literals.
    Operation("interval", "(<timestamp>)::time", duckdb="to_microseconds(epoch_us(($0)::time))", can_fail=True),
    Operation("long", "(<long> & 0xFF0F | 0b1010)", duckdb="($0 & '0xFF0F'::int | '0b1010'::int)", can_fail=True),
    # DuckDB 1.5.1 rounds an infinity or a NaN to 0 when the digits are negative.
    Operation(
        "double", "round(<double>, <digits>)", duckdb="CASE WHEN isfinite($0) THEN round($0, $1) ELSE $0 END", can_fail=True
    ),
    # DuckDB wraps around when it rounds an integer near its limit.
    Operation("int", "round(<int> // 2, <digits>)", can_fail=True),
    Operation("long", "round(<long> // 2, <digits>)", can_fail=True),
    # DuckDB lets '9.223372036854776e+18' into a decimal that is too small, but not that number written out.
    Operation(
        "decimal",
        "TRY_CAST(<string> AS decimal(20,4))",
        duckdb="TRY_CAST(CAST(TRY_CAST($0 AS decimal(20,4)) AS varchar) AS decimal(20,4))",
        can_fail=True,
    ),
    # DuckDB prints the sign of a NaN, which means nothing.
    Operation("string", "CAST(<double> AS varchar)", duckdb="replace(CAST($0 AS varchar), '-nan', 'nan')", can_fail=True),
    # DuckDB prints wrong digits, after the first 17 or so, of a huge double. Its sorts turn -0 into 0, as adding 0 does.
    Operation("string", "printf('%.3f', <double> % 1e12 + 0)", can_fail=True),
    Operation("string", "format('{:.2f}', <double> % 1e12 + 0)", can_fail=True),
    # DuckDB's split_part is a macro that skips its other arguments after a NULL, and so misses their errors.
    Operation(
        "string",
        "split_part(<string>, <string>, <small>)",
        duckdb="CASE WHEN length(concat($0, $1, $2)) >= 0 THEN split_part($0, $1, $2) END",
        can_fail=True,
    ),
    # DuckDB takes nan and inf for JSON.
    Operation("bool", "json_valid(<string>)", duckdb=f"json_valid({NOT_A_JSON_NUMBER})", can_fail=True),
    Operation(
        "string", "json_extract_string(<string>, '$')", duckdb=f"json_extract_string({NOT_A_JSON_NUMBER}, '$')", can_fail=True
    ),
]
