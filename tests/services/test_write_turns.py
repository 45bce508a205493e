"""SQLite's one writer is shared fairly."""

import threading
import time

from django.db import connection, transaction
from django.db.models import F

from annotation.models import Project
from tests.conftest import wait_until
from tests.support import factories

BATCHES = 50


def test_a_save_gets_in_between_the_batches_of_a_long_write(transactional_db):
    project = Project.objects.filter(pk=factories.make_project().pk)
    saved = threading.Event()

    def write_without_pause():
        for _ in range(BATCHES):
            with transaction.atomic():
                project.update(data_version=F("data_version") + 1)
                if not saved.is_set():
                    time.sleep(0.03)
        connection.close()

    importer = threading.Thread(target=write_without_pause)
    importer.start()
    before = wait_until(lambda: project.get().data_version)
    with transaction.atomic():
        waited_for = project.select_for_update().get().data_version - before
    saved.set()
    importer.join()
    assert waited_for <= 5
