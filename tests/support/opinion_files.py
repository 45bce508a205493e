"""Writing and reading opinion files in tests, without a database."""

from annotation.formats import registry
from annotation.formats.context import WriteContext
from annotation.formats.reading import ReadOptions, read_paths
from annotation.schemes import parse_scheme, scheme_source

NOREC = parse_scheme(scheme_source("norec-fine"))
ENTITIES = parse_scheme("""
name = "entities"
[opinions]
anchor = { name = "name" }
flags = [{ name = "not sure" }]
attributes = [{ name = "class", values = [{ name = "PER" }, { name = "LOC" }] }]
""")


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read(*paths, scheme=NOREC, **options):
    reading = read_paths(paths, scheme, ReadOptions(**options))
    return list(reading.records), reading.summary


def write(file_format, records, scheme=NOREC):
    """The files by name, and what they could not hold."""
    context = WriteContext(scheme)
    files = list(registry.load(registry.WRITERS[file_format].function)(records, context))
    assert len({name.casefold() for name, _ in files}) == len(files)
    return {name: content.decode() for name, content in files}, context.unheld


def opinions_of(records):
    return [opinion for record in records for answer in record.answers for opinion in answer.value["opinions"]]


def quotes(record, role="expression"):
    return [[record.text[start:end] for start, end in opinion["spans"][role]] for opinion in opinions_of([record])]


def contents(records):
    """All that a round trip must keep, by item. brat's ids are left aside."""
    return {
        record.key: (
            (record.document, record.split, record.text, record.gap, record.pretokenised),
            [
                answer.value | {"opinions": [opinion | {"ids": None} for opinion in answer.value["opinions"]]}
                for answer in record.answers
            ],
        )
        for record in records
    }
