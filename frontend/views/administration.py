"""The administrator's pages."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.background.jobs import live_workers
from annotation.models import Account, Job
from annotation.people import administration, recovery
from frontend.forms.faults import faults_as_messages
from frontend.guards import account_of, administrator

ROWS_A_PAGE = 50
CHANGES = {
    "switch-off": {"is_active": False},
    "switch-on": {"is_active": True},
    "promote": {"is_superuser": True},
    "demote": {"is_superuser": False},
}


@administrator
def jobs(request: HttpRequest) -> HttpResponse:
    state = request.GET.get("state", "") if request.GET.get("state") in Job.State.values else ""
    counts = administration.job_counts()
    running = list(administration.listed_jobs(Job.State.RUNNING))
    context = {
        "workers": [(one, [job for job in running if job.worker == one.name]) for one in live_workers()],
        "states": [(value, label, counts.get(value, 0)) for value, label in Job.State.choices],
        "state": state,
        "page": Paginator(administration.listed_jobs(state), ROWS_A_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "frontend/admin/jobs.html", context)


@administrator
def accounts(request: HttpRequest) -> HttpResponse:
    search = request.GET.get("q", "").replace("\0", "").strip()[:150]
    page = Paginator(administration.listed_accounts(search), ROWS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "frontend/admin/accounts.html", {"page": page, "search": search})


@administrator
@require_POST
def change_account(request: HttpRequest, account_id: int) -> HttpResponse:
    account = get_object_or_404(Account, pk=account_id)
    if not (flags := CHANGES.get(request.POST.get("change", ""))):
        raise Http404
    with faults_as_messages(request):
        administration.update_account(account=account, **flags)
        messages.success(request, _("The account %(name)s is changed.") % {"name": account.username})
    return redirect("projects" if account == account_of(request) else "admin-accounts")


@administrator
@require_POST
def reset_link(request: HttpRequest, account_id: int) -> HttpResponse:
    account = get_object_or_404(Account, pk=account_id)
    with faults_as_messages(request):
        link = request.build_absolute_uri(recovery.reset_link(account))
        return render(request, "frontend/admin/reset_link.html", {"account": account, "link": link})
    return redirect("admin-accounts")


urlpatterns = [
    path("administration/", jobs, name="admin-jobs"),
    path("administration/accounts/", accounts, name="admin-accounts"),
    path("administration/accounts/<int:account_id>/", change_account, name="admin-change-account"),
    path("administration/accounts/<int:account_id>/reset/", reset_link, name="admin-reset-link"),
]
