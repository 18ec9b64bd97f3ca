extends: [recommended-strict]
rules:
  info-license: off # the project's licence is not the API's
  operation-4xx-response: off # /healthz has none
