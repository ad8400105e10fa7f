"""What a cell's text may differ by and still be one level: shared by readers and exports."""

# In English, German, French, Spanish, Italian, Portuguese, Dutch and Russian.
_SPREADSHEET_ERRORS = """
    #n/a #na #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #nv #wert! #bezug! #zahl!
    #valeur! #nom? #nombre! #n/d #¡div/0! #¡valor! #¡ref! #¡num! #¿nombre? #valore! #rif! #nome?
    #valor! #núm! #n/b #deel/0! #waarde! #verw! #naam? #getal! #н/д #дел/0! #знач! #ссылка! #число!
"""
# Missing in any column. Spreadsheet errors are among them, as a workbook gives those as empty.
MISSING_LABELS = frozenset(["", *f"na n/a nan nat null <na> ? \\n {_SPREADSHEET_ERRORS}".split()])
# Spelled just so, these are sodium and two names.
NOT_MISSING = ("Na", "Nan", "Nat")
# Padding, though it is not white space: NUL, a byte order mark, a zero-width space, and Ctrl-Z.
INVISIBLE = "\0\ufeff\u200b\x1a"
