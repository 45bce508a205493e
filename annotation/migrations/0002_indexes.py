from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="answer",
            name="answer_by_member",
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                fields=["member", "state", "updated_at", "id", "source", "active_ms"], name="answer_by_member"
            ),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(
                condition=models.Q(("split__gt", "")), fields=["project", "split"], name="document_split"
            ),
        ),
        # Django now spells this condition otherwise, and SQLite uses a partial index only for the same spelling.
        migrations.RemoveIndex(model_name="case", name="case_sent"),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(condition=models.Q(("sent", True)), fields=["project", "item"], name="case_sent"),
        ),
    ]
