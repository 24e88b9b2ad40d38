"""Who may do what. Every route needs a line here, and test_who_may.py tries each line as each role.

An outcome is a status, `sign-in` for a redirect to a sign-in page, or `moves` for any other redirect.
It is `leaks` if the reply holds a secret.
`FullArena` fills the placeholders, and the showings and the question in them are the voter's.
test_secrets.py looks for a private round's secrets in every table's rows and exports.
"""

# One outcome for everyone, or else those of a visitor, the voter, a curator, an organiser and an admin.
ROUTES = """
GET  /                                                200
GET  /logo                                            404
GET  /accent.css                                      404
GET  /pages/about/                                    200
GET  /leaderboard/                                    200
GET  /leaderboard/win-rates/                          200
GET  /leaderboard/compare/                            200
GET  /leaderboard/trust/                              200
GET  /leaderboard/value/                              200
GET  /leaderboard/embed/                              404
GET  /leaderboard/combine/                            200
GET  /models/                                         200
GET  /models/profile/?name={model}                    200
GET  /battles/                                        200
GET  /battles/{battle}/                               404
GET  /files/{picture}                                 404
GET  /methodology/                                    200
GET  /methodology/full.txt                            200
GET  /rounds/                                         200
GET  /rounds/{round}/                                 200
GET  /rounds/{round}/protocol.json                    200
GET  /downloads/                                      200
GET  /downloads/latest/                               200
GET  /downloads/engine/humaneval_ratings-0.2.0-py3-none-any.whl  200
GET  /downloads/{dump}/                               200
GET  /downloads/latest/votes.jsonl                    200

GET  /api/v1/                                         200
GET  /api/v1/leaderboard/                             200
GET  /api/v1/boards/                                  200
GET  /api/v1/boards/{board}/                          200
GET  /api/v1/compare/?a=nobody&b=no-one               404
GET  /api/v1/models/                                  200
GET  /api/v1/models/{model}/                          200
GET  /api/v1/models/{model}/history/                  200
GET  /api/v1/snapshots/                               200
GET  /api/v1/snapshots/{dump}/                        200
GET  /api/v1/snapshots/{dump}/leaderboard/            200
GET  /api/v1/snapshots/{dump}/audit/                  200
GET  /api/v1/categories/                              200
GET  /api/v1/dimensions/                              200
GET  /api/v1/rounds/                                  200
GET  /api/v1/rounds/{round}/                          200
GET  /api/v1/rounds/{round}/protocol/                 200
GET  /api/v1/dumps/                                   200
GET  /api/v1/dumps/{dump}/                            200
GET  /api/v1/schema/                                  200
GET  /api/v1/docs/                                    200
GET  /api/v1/manage/schema/                           200
POST /api/v1/manage/uploads                           404
GET  /api/v2/                                         404

GET  /vote/                                           sign-in  200      200      200      200
GET  /vote/round/{round}/                             sign-in  200      200      200      200
GET  /vote/consent/                                   sign-in  200      200      200      200
POST /vote/consent/?consent=on                        sign-in  moves    moves    moves    moves
GET  /vote/ask/                                       sign-in  200      200      200      200
POST /vote/ask/                                       sign-in  200      200      200      200
GET  /vote/ask/{question}/                            sign-in  moves    404      404      404
GET  /vote/{showing}/                                 sign-in  moves    404      404      404
GET  /vote/{judged}/                                  sign-in  200      404      404      404
POST /vote/{showing}/?choice=left                     sign-in  moves    404      404      404
POST /vote/{showing}/?choice=left&ahead=1             sign-in  moves    404      404      404
POST /vote/{showing}/?choice=skip                     sign-in  moves    404      404      404
POST /vote/{showing}/report/?about=left&kind=abuse    sign-in  moves    404      404      404
POST /vote/ask/{question}/stop/                       sign-in  moves    404      404      404
POST /vote/{judged}/follow-up/                        sign-in  200      404      404      404
POST /vote/{judged}/offer/                            sign-in  moves    404      404      404
GET  /vote/{showing}/media/prompt                     404      200      404      404      404
GET  /vote/{showing}/media/left                       404      200      404      404      404
GET  /join/{invitation}/                              200
GET  /rejoin/guess/                                   404
POST /join/{invitation}/?consent=on                   moves

GET  /account/                                        sign-in  200      200      200      200
GET  /account/data.json                               sign-in  200      200      200      200
GET  /account/delete/                                 sign-in  200      200      200      200
POST /account/delete/?confirm=on                      sign-in  moves    200      200      200
GET  /accounts/login/                                 200      moves    moves    moves    moves
GET  /accounts/login/code/confirm/                    sign-in  moves    moves    moves    moves
GET  /accounts/signup/                                200      moves    moves    moves    moves
GET  /accounts/logout/                                moves    200      200      200      200
GET  /accounts/inactive/                              200
GET  /accounts/reauthenticate/                        sign-in  200      200      200      200
GET  /accounts/reauthenticate/code/                   sign-in  moves    moves    moves    moves
GET  /accounts/reauthenticate/code/confirm/           sign-in  moves    moves    moves    moves
GET  /accounts/email/                                 200
GET  /accounts/correct-email/                         200
GET  /accounts/confirm-email/                         200
GET  /accounts/confirm-email/guess/                   200
GET  /accounts/password/change/                       sign-in  200      200      200      200
GET  /accounts/password/set/                          sign-in  moves    moves    moves    moves
GET  /accounts/password/reset/                        200
GET  /accounts/password/reset/done/                   200
GET  /accounts/password/reset/key/1-guess/            200
GET  /accounts/password/reset/key/done/               200
GET  /accounts/2fa/                                   sign-in  200      200      200      200
GET  /accounts/2fa/authenticate/                      sign-in  moves    moves    moves    moves
GET  /accounts/2fa/reauthenticate/                    sign-in  moves    moves    moves    moves
GET  /accounts/2fa/totp/activate/                     sign-in  moves    moves    moves    moves
GET  /accounts/2fa/totp/deactivate/                   sign-in  404      404      404      404
GET  /accounts/2fa/recovery-codes/                    sign-in  404      404      404      404
GET  /accounts/2fa/recovery-codes/generate/           sign-in  moves    moves    moves    moves
GET  /accounts/2fa/recovery-codes/download/           sign-in  404      404      404      404
GET  /accounts/3rdparty/                              sign-in  200      200      200      200
GET  /accounts/3rdparty/signup/                       sign-in
GET  /accounts/3rdparty/login/cancelled/              200
GET  /accounts/3rdparty/login/error/                  401
GET  /accounts/social/connections/                    moves
GET  /accounts/social/signup/                         moves
GET  /accounts/social/login/cancelled/                moves
GET  /accounts/social/login/error/                    moves

GET  /setup/guess/                                    404
GET  /metrics                                         403      403      200      200      200
GET  /admin/                                          sign-in  sign-in  200      200      200
GET  /admin/login/                                    sign-in  403      moves    moves    moves
POST /admin/logout/                                   moves    moves    200      200      200
GET  /admin/password_change/                          sign-in  sign-in  200      200      200
GET  /admin/password_change/done/                     sign-in  sign-in  200      200      200
GET  /admin/jsi18n/                                   sign-in  sign-in  200      200      200
GET  /admin/r/1/1/                                    sign-in  sign-in  404      404      404
GET  /admin/no-such-page/                             sign-in  sign-in  404      404      404
GET  /admin/battles/                                  sign-in  sign-in  200      200      200
GET  /admin/auth/                                     sign-in  sign-in  404      404      200
GET  /admin/auth/user/{user_pk}/password/             sign-in  sign-in  403      403      200
GET  /admin/autocomplete/?app_label=voting&model_name=voter&field_name=user  sign-in  sign-in  403  403  200
GET  /admin/battles/prompt/import/                    sign-in  sign-in  200      403      200
GET  /admin/battles/contestant/import/                sign-in  sign-in  200      403      200
GET  /admin/battles/prompt/coverage/                  sign-in  sign-in  200      403      200
GET  /admin/battles/output/import-wide/               sign-in  sign-in  200      403      200
GET  /admin/battles/output/import/                    sign-in  sign-in  200      403      200
GET  /admin/battles/output/media/prompt/{picture_pk}/ sign-in  sign-in  200      403      200
GET  /admin/battles/round/file/                       sign-in  sign-in  403      200      200
GET  /admin/battles/round/{round_pk}/run/             sign-in  sign-in  404      200      200
GET  /admin/battles/round/{round_pk}/extend/          sign-in  sign-in  404      200      200
POST /admin/battles/round/{round_pk}/export/?sure=on  sign-in  sign-in  404      200      200
POST /admin/battles/round/{round_pk}/run/             sign-in  sign-in  404      moves    moves
GET  /admin/review/                                   sign-in  sign-in  200      403      200
GET  /admin/study/                                    sign-in  sign-in  403      403      200
GET  /admin/study/guess/                              sign-in  sign-in  403      403      404
GET  /admin/study/guess/sample/0/                     sign-in  sign-in  403      403      404
POST /admin/jobs/?kind=weigh                          sign-in  sign-in  403      403      moves
GET  /admin/jobs/guess/                               sign-in  sign-in  404      404      404
GET  /admin/voting/goldtask/copy/                     sign-in  sign-in  403      403      200
"""

# Under /api/v1/manage/, by a token of a curator, an organiser, an admin, and the admin's read-only one.
# A body is {}, so 400 means that they were let in. The round is the organiser's, and open. No id is 0.
# Every other token gets 401 everywhere: none, a wrong, an expired or a revoked one, and a voter's.
MANAGE_ROUTES = """
GET     .                              200  200  200  200
POST    uploads/                       400  400  400  403
GET     uploads/0/                     404  404  404  404
PUT     uploads/0/?start=0             404  404  404  403
GET     jobs/0/                        404  404  404  404
GET     jobs/0/archive/                403  404  404  404
GET     prompts/                       200  403  200  200
POST    prompts/import/                400  403  400  403
POST    prompts/decide/                400  403  400  403
GET     outputs/                       200  403  200  200
POST    outputs/import/                400  403  400  403
POST    outputs/review/                400  403  400  403
POST    translations/import/           400  403  400  403
POST    gold/import/                   403  403  400  403
GET     models/                        200  403  200  200
POST    models/                        400  403  400  403
GET     generations/                   403  403  200  200
POST    generations/                   403  403  400  403
GET     generations/0/                 403  403  404  404
POST    generations/0/stop/            403  403  404  403
POST    generations/0/restart/         403  403  404  403
GET     rounds/                        403  200  200  200
POST    rounds/                        403  400  400  403
POST    round-files/                   403  400  400  403
GET     rounds/{round}/                403  200  200  200
DELETE  rounds/{round}/                403  400  400  403
GET     rounds/{round}/plan/           403  200  200  200
POST    rounds/{round}/open/           403  200  200  403
GET     rounds/{round}/invitations/    403  200  200  403
POST    rounds/{round}/invitations/    403  200  200  403
GET     rounds/{round}/progress/       403  200  200  200
GET     rounds/{round}/verdicts/       403  200  200  200
POST    rounds/{round}/close/          403  200  200  403
POST    rounds/{round}/release/        403  400  400  403
GET     rounds/{round}/dump/           403  200  200  403
"""

# The standard pages of each table in the admin, which send visitors and voters to sign in.
# The letters are what a curator, an organiser and an admin may do with its newest row: view, add, change,
# delete. The newest round, dimension and invitation are the organiser's.
TABLES = """
account.emailaddress           -     -     vacd
auth.group                     -     -     vacd
auth.user                      -     -     vacd
battles.category               vac   -     vacd
battles.contestant             vc    -     vacd
battles.dimension              -     vac   vacd
battles.endpoint               -     -     vacd
battles.generationfailure      -     -     vd
battles.generationjob          -     -     vad
battles.generationsettings     -     -     vacd
battles.jobrun                 -     -     v
battles.output                 v     -     vd
battles.prompt                 vac   -     vacd
battles.promptset              vac   -     vacd
battles.round                  -     vacd  vacd
battles.tag                    vacd  -     vacd
battles.translation            vacd  -     vacd
dumps.dump                     -     -     v
dumps.dumpfile                 -     -     v
dumps.source                   -     -     vc
mfa.authenticator              -     -     vd
ratings.ownpage                -     -     vacd
remote.token                   va    va    vad
socialaccount.socialaccount    -     -     vacd
socialaccount.socialapp        -     -     vacd
socialaccount.socialtoken      -     -     vacd
voting.assessment              -     -     v
voting.comment                 v     v     v
voting.consenttext             -     -     va
voting.goldtask                -     -     vacd
voting.invitation              -     vac   vacd
voting.participant             -     v     v
voting.qualitypolicy           -     -     vc
voting.report                  v     -     v
voting.ruling                  -     -     v
voting.voter                   -     -     vc
"""

# These turn staff away by a redirect: to the front page, and to a page that refuses them.
REDIRECTING = {
    ("battles.dimension", "{pk}/history/"),
    ("battles.round", "{pk}/history/"),
    ("voting.invitation", "{pk}/history/"),
    ("voting.participant", "{pk}/history/"),
    ("voting.qualitypolicy", ""),
}

# What a curator and an organiser may do to ticked rows.
_EXPORTS = "export_jsonl export_json export_xlsx export_csv export_tsv"
_SWITCHES = "publish_labels withhold_labels keep_for_rounds open_to_arena"
_DECISIONS = "mark_approved mark_rejected mark_submitted mark_draft mark_retired"
CURATORS_ACTIONS = {
    "battles.output": f"show keep_away take_down {_EXPORTS}",
    "battles.prompt": f"{_DECISIONS} {_SWITCHES} take_down {_EXPORTS}",
    "battles.promptset": _SWITCHES,
    "battles.tag": "delete_selected",
    "battles.translation": "delete_selected",
    "remote.token": "revoke",
    "voting.report": "uphold dismiss take_down",
}
ORGANISERS_ACTIONS = {
    "battles.round": "delete_selected",
    "remote.token": "revoke",
    "voting.invitation": "export_work",
    "voting.participant": "export_work give_way_back",
}

# Where the owner of a private round finds its secrets. No one else but an admin finds any, anywhere.
OWNERS_SECRETS = """
battles.contestant          list          model maker
battles.contestant          search        model
battles.contestant          autocomplete  model
battles.contestant          row           model maker api
battles.dimension           list          dimension
battles.dimension           row           dimension
battles.generationfailure   list          model
battles.generationfailure   row           model
battles.generationjob       add           model
battles.generationjob       row           model
battles.output              list          model
battles.output              search        model
battles.output              row           model answer
battles.output              export        model answer
battles.round               list          round
battles.round               add           model dimension
battles.round               row           round model dimension
battles.translation         list          dimension
battles.translation         search        dimension
battles.translation         add           dimension
battles.translation         row           dimension translation
voting.assessment           list          model
voting.goldtask             list          dimension task
voting.goldtask             add           dimension
voting.invitation           list          round invitation
voting.invitation           add           round
voting.invitation           export        invitation worker code
voting.report               list          model note
voting.report               row           model answer note
"""

# Where only an admin finds secrets: the open arena's invitations, and what keeps a row from being deleted.
ADMINS_SECRETS = """
battles.endpoint            delete        model
battles.promptset           delete        dimension
voting.invitation           list          crowd
voting.invitation           row           crowd payment
voting.invitation           export        crowd id payment
"""

# Without EMAIL_URL, the page that says so stands in front of these.
SHADOWED = {"accounts/email/", "accounts/password/reset/"}
