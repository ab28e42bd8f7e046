"""Words of the kinds that break text handling."""

AWKWARD = [
    *["🙂", "👩‍👩‍👧", "a_b@example.org", "https://example.org/A?b=1", "3.50", "9:05", "re-do", "[noise]", "(so)", "&"],
    *["straße", "İzmir", "ǆ", "e\u0301te\u0301", "NASA", "iPhone", "OK", "Dr.", "e.g.", "yes,", "no.", 'why?"', "好。"],
    *["<b>", "{", "\x00", "\u200b", "שלום", "x" * 200, "'", ":)", "42", "7"],
]
