import io

from stringkernel.cli.output.results import ResultWriter


def test_a_table_lines_up_across_batches_and_scripts_and_cuts_its_texts():
    stream = io.StringIO()
    writer = ResultWriter(stream, "table", ("label", "score", "text"), 40)
    writer.write([("旅行です", 0.5, "日本" * 20), ("e\u0301", None, "two\nlines")])
    writer.write([])
    writer.write([("Việt", -1.25, "x" * 31)])
    assert stream.getvalue().splitlines() == [
        "label     score  text",
        "旅行です  0.500  " + "日本" * 7 + "…",
        "e\u0301                two lines",
        "Việt      -1.250  " + "x" * 29 + "…",
    ]


def test_a_terminal_gets_no_control_character_in_any_format():
    for format in ("table", "csv", "jsonl"):
        stream = io.StringIO()
        stream.isatty = lambda: True
        ResultWriter(stream, format, ("label", "text"), 80).write([("\x9b1m", "a\x1b[2J\u202e")])
        assert "\ufffd1m" in stream.getvalue()
        assert "a\ufffd[2J\ufffd" in stream.getvalue()
