from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from annotation.errors import InputError
from annotation.models import Account, Invitation
from annotation.people import invitations, team
from annotation.planning.projects import create_project
from annotation.schemes import scheme_source
from tests.support.factories import PASSWORD, client_of, make_member


def invite(lead, roles=("is_annotator",), **options):
    return invitations.invite(author=lead, names=[""], roles=roles, **options)[0].path


def join(path, name, password=PASSWORD):
    return Client().post(path, {"username": name, "password": password, "repeated": password})


def test_a_link_survives_previews_and_works_once(project, lead, client):
    group = team.create_group(project=project, name="CG")
    path = invite(lead, ["is_adjudicator"], group=group)
    assert path.split("/")[2] not in str(Invitation.objects.values())
    assert client.get(path).status_code == client.head(path).status_code == 200
    assert join(path, "new").url == "/p/films/"
    member = project.members.get(name="new")
    assert (member.group, member.is_adjudicator, member.is_annotator, member.is_lead) == (group, True, False, False)
    assert join(path, "second").status_code == 410


def test_expired_and_revoked_links_are_dead(project, lead):
    expired = invite(lead)
    Invitation.objects.update(expires_at=timezone.now())
    revoked = invite(lead)
    client_of(lead).post(f"/p/films/team/invitations/{Invitation.objects.latest('pk').pk}/revoke/")
    assert join(expired, "a").status_code == join(revoked, "b").status_code == 410


def test_links_die_with_their_group_or_their_authors_role(project, lead):
    second, group = make_member(project, "second", is_lead=True), team.create_group(project=project, name="CG")
    paths = [invite(second, ["is_lead"]), invite(lead, group=group)]
    team.update_member(member=second, is_lead=False)
    team.delete_group(group=group)
    assert [join(path, "new").status_code for path in paths] == [410, 410]


def test_an_invitation_never_takes_over_an_account(lead):
    owner = Account.objects.create_user("Željko", password=PASSWORD)
    path = invite(lead)
    assert b"is taken" in join(path, "žELJKO", "another long password").content
    owner.refresh_from_db()
    assert owner.check_password(PASSWORD)
    assert not owner.memberships.exists()
    assert Client().post(path.replace("join", "sign-in")).status_code == 410
    assert client_of(owner).post(path).url == "/p/films/"


def test_a_refused_password_leaves_the_link_unused(lead):
    path = invite(lead)
    assert b"too common" in join(path, "new", "password").content
    assert join(path, "new").status_code == 302


def test_a_member_cannot_change_roles_or_come_back_through_a_link(lead, annotator):
    path = invite(lead, ["is_lead"])
    assert b"already" in client_of(annotator).post(path).content
    team.remove_member(member=annotator)
    assert b"were removed" in client_of(annotator).post(path).content
    annotator.refresh_from_db()
    assert annotator.removed_at
    assert not annotator.is_lead


def test_only_its_own_link_gives_a_member_from_a_file(project, lead, annotator):
    imported = project.members.create(name="a1")
    join(invite(lead), "a1")
    assert project.members.get(account__username="a1").name == "a1 (2)"
    join(invitations.invite_as(author=lead, member=imported).path, "owner")
    assert project.members.get(account__username="owner") == imported
    with pytest.raises(InputError, match="no account yet"):
        invitations.invite_as(author=lead, member=annotator)


def test_the_first_account_administers_and_leads_imported_projects(db):
    project = create_project(name="Imported", scheme_source=scheme_source("senticomments"))
    first, second = invitations.first_account_link(), invitations.first_account_link()
    assert join(first, "admin").url == "/"
    assert project.members.get(is_lead=True).account.is_superuser
    assert join(second, "late").status_code == 410
    assert invitations.first_account_link() is None


def test_a_sign_in_link_works_once(lead, client):
    path = invitations.sign_in_link(lead.account)
    assert client.get(path).status_code == 200
    assert client.get("/").status_code == 302
    assert b"Films" in client.post(path, follow=True).content
    assert Client().post(path).status_code == 410


@pytest.mark.parametrize("first_account", [False, True])
def test_a_race_lets_one_person_in(transactional_db, request, first_account):
    if first_account:
        paths = [invitations.first_account_link() for _ in range(6)]
    else:
        paths = [invite(request.getfixturevalue("lead"))] * 6
    start = Barrier(len(paths))

    def accept(number):
        found = invitations.find_invitation(paths[number].split("/")[2])
        start.wait()
        try:
            return invitations.accept_as_new(invitation=found, username=f"racer{number}", password=PASSWORD)
        except InputError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(len(paths)) as pool:
        winners = list(filter(None, pool.map(accept, range(len(paths)))))
    assert len(winners) == 1
    assert list(Account.objects.filter(username__startswith="racer")) == winners
