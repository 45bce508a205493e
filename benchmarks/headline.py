"""The figures by which annotation tools are compared. Each has its unit last in its name."""

import time
from concurrent.futures import ThreadPoolExecutor

import click
import psutil

from annotation.adjudication import cases
from annotation.background import jobs
from annotation.figures import freshness, reports
from annotation.models import Project
from annotation.planning.projects import get_project
from benchmarks import corpus, scene
from benchmarks.annotators import ScriptedAnnotator
from benchmarks.browser import PAGE_BYTES, key_ms, open_page
from benchmarks.chromium import find_chromium
from benchmarks.installation import Installation
from benchmarks.results import Results
from benchmarks.study import SLUG, Study
from benchmarks.timing import Figures, finish, finish_all, seconds, spread, usual_seconds

CROWD = 16
IDLE_SECONDS = 5
LONG_REVIEW = 500
KEYS = 20


def measure(study: Study, results: Results) -> None:
    for name, value in _figures(study):
        results.add("headline", name, value)


def _figures(study: Study) -> Figures:
    installation, size = study.installation, study.size
    preset = corpus.PRESETS["opinions" if study.project.scheme.opinions else "labels"]
    corpus.write_table(table := installation.folder / "texts.tsv", size=size, annotators=[])
    yield "import_texts_s", seconds(installation.run, "import", "texts", table, "--scheme", preset)
    yield "import_labelled_s", study.import_seconds
    yield "export_labelled_s", seconds(installation.run, "export", SLUG, "--format=jsonl", "--output=out.jsonl")
    texts, rounds = get_project("texts"), min(500, size // 20)
    regular = scene.add_member(texts, "regular")
    yield from spread("save_at_start", ScriptedAnnotator(installation, regular).work(rounds))
    yield from _crowd(installation, texts, rounds=min(200, size // 25))
    if not find_chromium():
        click.echo("Chromium was not found, so keys are not measured.", err=True)
    elif texts.scheme.opinions:
        yield from _opinion_keys(study)
    else:
        yield from _label_keys(installation, texts)
    scene.fast_forward(regular, leave=rounds + 20)
    yield from spread("save_at_end", ScriptedAnnotator(installation, regular).work(rounds))
    finish_all()
    yield "restart_s", usual_seconds(_restart, installation)
    finish(jobs.enqueue(project=texts, kind="quality"))  # the worker has now started
    yield "report_s", usual_seconds(_report, study.project)
    ScriptedAnnotator(installation, regular).work(1)
    if psutil.LINUX:
        time.sleep(IDLE_SECONDS)
        yield "idle_pss_MB", sum(process.memory_full_info().pss for process in installation.processes()) / 1e6


def _crowd(installation: Installation, project: Project, *, rounds: int) -> Figures:
    team = [ScriptedAnnotator(installation, scene.add_member(project, f"crowd{n}")) for n in range(CROWD)]
    started = time.perf_counter()
    with ThreadPoolExecutor(CROWD) as threads:
        times = [ms for own in threads.map(lambda annotator: annotator.work(rounds), team) for ms in own]
    yield "sixteen_annotators_rounds_per_s", len(times) / (time.perf_counter() - started)
    yield from spread("sixteen_annotators", times)


def _label_keys(installation: Installation, project: Project) -> Figures:
    with open_page(installation, scene.add_member(project, "reader"), "annotate") as page:
        yield "annotation_page_kB", page.evaluate(PAGE_BYTES) / 1000
        key = project.scheme.labels[0].key
        yield from spread("key_to_next_text", [key_ms(page, key, "#text") for _ in range(KEYS)])


def _opinion_keys(study: Study) -> Figures:
    installation, review = study.installation, study.installation.folder / "review.jsonl"
    corpus.Corpus("opinions", corpus.Shape(sentences=LONG_REVIEW)).write(review, size=LONG_REVIEW, answered=False)
    installation.run("import", "review", review, "--scheme", corpus.PRESETS["opinions"])
    times: dict[str, list[float]] = {"key_to_edit": [], "key_to_next_text": []}
    with open_page(installation, scene.add_member(get_project("review"), "marker"), "annotate") as page:
        yield "annotation_page_kB", page.evaluate(PAGE_BYTES) / 1000
        for _ in range(KEYS // 2):
            for word, key in [("Home", "5"), ("End", "t")]:
                page.keyboard.press(word)
                times["key_to_edit"].append(key_ms(page, key, "#sentence"))
            times["key_to_next_text"].append(key_ms(page, "Enter", "#sentence"))
    cases.catch_up(study.project)
    with open_page(installation, study.adjudicator, "adjudicate") as page:
        times["key_to_next_difference"] = [key_ms(page, "a", "#comparing") for _ in range(KEYS)]
    for name, taken in times.items():
        yield from spread(name, taken)


def _restart(installation: Installation) -> None:
    installation.stop()
    installation.start()


def _report(project: Project) -> None:
    freshness.mark_changed(project)
    finish(jobs.enqueue(project=project, kind=reports.JOB_KIND))
