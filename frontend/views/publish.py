"""The Publish page: the draft for a paper, and the frozen reports. Jobs make every file."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.access import Role
from annotation.analysis.publication.page import POLICY
from annotation.background import jobs
from annotation.figures import publishing
from annotation.models import Job, Member
from frontend.downloads import file_response
from frontend.forms.faults import faults_as_messages
from frontend.guards import needs

VIEWABLE = (".html", ".svg")


@needs(Role.LEAD)
def publish(request: HttpRequest, member: Member) -> HttpResponse:
    project, real_names = member.project, request.GET.get("names") == "real"
    is_poll = "HX-Request" in request.headers
    # A poll asks for no new draft: while people annotate, it would never come to rest.
    if not is_poll:
        publishing.request_draft(project=project, real_names=real_names)
    job = publishing.latest_job(project, real_names=real_names)
    is_waiting = bool(job and not job.is_finished)
    draft = None if is_waiting else publishing.latest_draft(project, real_names=real_names)
    is_stale = bool(draft and draft.state != publishing.current_state(project))
    has_failed = job and job.state == Job.State.FAILED and (is_stale or not draft)
    context = {
        "slug": project.slug,
        "real_names": real_names,
        "is_waiting": is_waiting,
        "no_worker": is_waiting and not jobs.worker_is_running(),
        "error": job.error if job and has_failed else "",
        "publication": None if has_failed else draft,
        "is_stale": is_stale,
        "frozen": publishing.frozen_reports(project).defer("methods", "key", "charts"),
        "max_name_length": publishing.MAX_NAME_LENGTH,
    }
    return render(request, f"frontend/publish/{'draft' if is_poll else 'page'}.html", context)


@needs(Role.LEAD)
@require_POST
def freeze(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    project = member.project
    with faults_as_messages(request):
        publishing.freeze(project=project, draft_id=number, name=request.POST.get("name", ""), by=member.name)
        messages.success(request, _("The report is frozen. It will stay exactly as it is."))
        return redirect("publish-frozen", project.slug, number)
    query = "?names=real" if request.POST.get("names") == "real" else ""
    return redirect(reverse("dashboard-publish", args=[project.slug]) + query)


@needs(Role.LEAD)
def frozen(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    publication = get_object_or_404(publishing.frozen_reports(member.project), pk=number)
    return render(request, "frontend/publish/frozen.html", {"slug": member.project.slug, "publication": publication})


@needs(Role.LEAD)
def published_file(request: HttpRequest, member: Member, number: int, name: str) -> HttpResponse:
    publication = member.project.publications.filter(pk=number).only("name", "project").first()
    if publication is None:
        messages.warning(request, _("That draft has been replaced by a newer one, which is shown here."))
        return redirect("dashboard-publish", member.project.slug)
    if "\0" in name:
        raise Http404
    file = get_object_or_404(publication.files, name=name)
    saved_as = "-".join(filter(None, [member.project.slug, slugify(publication.name, allow_unicode=True), name]))
    is_viewed = "view" in request.GET and name.endswith(VIEWABLE)
    response = file_response(bytes(file.content), saved_as, is_viewed=is_viewed)
    # These files carry their own styles, which the site's policy would block.
    response["Content-Security-Policy"] = f"{POLICY}; frame-ancestors 'none'"
    return response


urlpatterns = [
    path("p/<str:slug>/dashboard/publish/", publish, name="dashboard-publish"),
    path("p/<str:slug>/dashboard/publish/<int:number>/", frozen, name="publish-frozen"),
    path("p/<str:slug>/dashboard/publish/<int:number>/freeze/", freeze, name="publish-freeze"),
    path("p/<str:slug>/dashboard/publish/<int:number>/files/<str:name>", published_file, name="publish-file"),
]
