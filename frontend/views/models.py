"""Training models on the gold, and suggestions, for leads."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from annotation.access import Role
from annotation.background import jobs
from annotation.models import Gold, Job, Member
from annotation.training import doubts, effects, output, predicting, runs, suggesting
from frontend.downloads import file_response
from frontend.forms.faults import faults_on
from frontend.forms.models import RunForm, SuggestionsForm
from frontend.guards import needs
from frontend.model_results import against_baseline, closer_looks, headlines, main_lines

RUNS_A_PAGE = 20
LISTS = {runs.EVALUATE: "models", runs.PREDICT: "models-predictions"}
DOWNLOADS = {"json": "evaluation.json", "csv": "evaluation.csv", "latex": "evaluation.tex"}


@needs(Role.LEAD)
def listing(request: HttpRequest, lead: Member, kind: str) -> HttpResponse:
    project, model = lead.project, request.POST.get("model") or request.GET.get("model", "")
    form = RunForm(request.POST or None, request.FILES or None, project=project, kind=kind, model=model)
    if form.is_valid():
        with faults_on(form):
            format_name = form.cleaned_data.get("format", "")
            job = runs.start(project=project, kind=kind, model=model, settings=form.settings, format_name=format_name)
            return redirect("models-run", project.slug, job.pk) if kind == runs.EVALUATE else _to_list(job)
    listed = runs.runs_of(project).filter(kind=kind).order_by("-pk")
    page = Paginator(listed, RUNS_A_PAGE).get_page(request.GET.get("page"))
    rows = [(job, runs.recipe_of(job), kind == runs.EVALUATE and job.result and headlines(job.result)) for job in page]
    context = {"form": form, "tab": kind, "page": page, "rows": rows, **_waiting(*page)}
    context["lacks_gold"] = not rows and not Gold.objects.filter(item__project=project).exists()
    return render(request, "frontend/models/list.html", context | {"slug": project.slug})


@needs(Role.LEAD)
@require_GET
def run(request: HttpRequest, lead: Member, job_id: int) -> HttpResponseBase:
    job = _run(lead, job_id)
    if job.kind == runs.PREDICT:
        if not predicting.file_of(job).is_file():
            raise Http404
        return FileResponse(predicting.file_of(job).open("rb"), as_attachment=True)
    context = {"slug": lead.project.slug, "tab": job.kind, "job": job, "recipe": runs.recipe_of(job), **_waiting(job)}
    if result := job.result:
        if (form := request.GET.get("format", "")) in DOWNLOADS:
            return file_response(output.FORMATS[form](result), DOWNLOADS[form])
        lines = output.lines_of(result)
        context |= {"lines": lines, "main_lines": main_lines(lines), "standing": against_baseline(result)}
        context |= {"looks": closer_looks(result), "doubts": doubts.doubts_of(job)}
    return render(request, "frontend/models/run.html", context)


@needs(Role.LEAD)
@require_POST
def cancel(request: HttpRequest, lead: Member, job_id: int) -> HttpResponse:
    runs.cancel(job=(job := _run(lead, job_id)))
    return _to_list(job)


@needs(Role.LEAD)
@require_POST
def remove(request: HttpRequest, lead: Member, job_id: int) -> HttpResponse:
    runs.remove(job=(job := _run(lead, job_id)))
    return _to_list(job)


@needs(Role.LEAD)
@require_POST
def send_doubted(request: HttpRequest, lead: Member, job_id: int) -> HttpResponse:
    job, chosen = _run(lead, job_id), set(request.POST.getlist("item"))
    item_ids = [one["item"] for one in doubts.doubts_of(job) if "all" in request.POST or str(one["item"]) in chosen]
    if item_ids:
        count = doubts.send(job=job, item_ids=item_ids)
        messages.success(request, _("Sent to adjudication, where they come first: %(count)s.") % {"count": count})
        if not lead.is_adjudicator:
            messages.info(request, _("To settle them yourself, tick Adjudicator in your own row on the Team page."))
    else:
        messages.error(request, _("Tick the items to send."))
    return redirect("models-run", lead.project.slug, job.pk)


@needs(Role.LEAD)
def suggestions(request: HttpRequest, lead: Member) -> HttpResponse:
    project = lead.project
    form = SuggestionsForm(request.POST or None, project=project)
    if form.is_valid():
        with faults_on(form):
            suggesting.update_settings(project=project, **form.cleaned_data)
            messages.success(request, _("The settings are saved."))
            return redirect("models-suggestions", project.slug)
    is_on = any(group.suggestions for group in form.project_groups)
    training = suggesting.RESULT.refresh_if_stale(project) if is_on else None
    counting = effects.RESULT.refresh_if_stale(project)
    context = {
        "slug": project.slug,
        "tab": "suggest",
        "form": form,
        "is_on": is_on,
        "job": training,
        "standing": suggesting.RESULT.latest(project),
        "effects": effects.RESULT.latest(project),
        **_waiting(*filter(None, [training, counting])),
    }
    return render(request, "frontend/models/suggestions.html", context | {"is_stale": training or counting})


def _run(lead: Member, job_id: int) -> Job:
    return get_object_or_404(runs.runs_of(lead.project), pk=job_id)


def _to_list(job: Job) -> HttpResponse:
    return redirect(LISTS[job.kind], job.project.slug)


def _waiting(*shown: Job) -> dict[str, Any]:
    is_waiting = any(not job.is_finished for job in shown)
    return {"is_waiting": is_waiting, "no_worker": is_waiting and not jobs.worker_is_running()}


urlpatterns = [
    path("p/<str:slug>/models/", listing, {"kind": runs.EVALUATE}, name="models"),
    path("p/<str:slug>/models/predictions/", listing, {"kind": runs.PREDICT}, name="models-predictions"),
    path("p/<str:slug>/models/suggestions/", suggestions, name="models-suggestions"),
    path("p/<str:slug>/models/runs/<int:job_id>/", run, name="models-run"),
    path("p/<str:slug>/models/runs/<int:job_id>/cancel/", cancel, name="models-cancel"),
    path("p/<str:slug>/models/runs/<int:job_id>/remove/", remove, name="models-remove"),
    path("p/<str:slug>/models/runs/<int:job_id>/send/", send_doubted, name="models-send"),
]
