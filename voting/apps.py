from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in
from django.db.models.signals import post_migrate, post_save, pre_delete


class VotingConfig(AppConfig):
    name = "voting"

    def ready(self) -> None:
        from battles.takedowns import taken_down
        from voting.account.personal_data import erase_what_they_typed
        from voting.guests import keep_blind
        from voting.invitations import keep_invitee_signed_in
        from voting.reports import close_reports_on_erased_texts
        from voting.roles import create_roles
        from voting.rounds.readers import tell_new_voter

        post_migrate.connect(create_roles)
        pre_delete.connect(erase_what_they_typed, "auth.User")
        post_save.connect(tell_new_voter, "voting.Voter")
        taken_down.connect(close_reports_on_erased_texts)
        user_logged_in.connect(keep_blind)
        user_logged_in.connect(keep_invitee_signed_in)
