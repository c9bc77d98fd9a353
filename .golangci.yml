version: "2"

run:
  allow-serial-runners: true
  build-tags: [interop, install, stress]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way: protocol <- recordings <- session <- views <- tui <- internal/inspector <- internal/cli.
    # internal/config and internal/target stand beside views, and know nothing of the screen.
    # Any layer may import the leaves under internal/.
    depguard:
      rules:
        exact-bytes:
          files: ["!$test"]
          deny:
            - pkg: encoding/json
              desc: it is slow, folds the case of names and rounds numbers; use protocol.JSON
        leaves:
          files: ["${base-path}/internal/{atomicfile,text,browser}/**", "!$test"]
          list-mode: lax
          allow: [&atomicfile mcploupe/internal/atomicfile, &text mcploupe/internal/text, &browser mcploupe/internal/browser]
          deny:
            - { pkg: mcploupe/, desc: a leaf imports only other leaves }
        themes:
          files: ["${base-path}/themes/**", "!$test"]
          deny:
            - { pkg: mcploupe/, desc: themes imports nothing of ours }
        protocol:
          files: ["${base-path}/protocol/**", "!$test"]
          list-mode: lax
          allow: [*atomicfile, *text, *browser, mcploupe/protocol]
          deny: &upward
            - { pkg: mcploupe/, desc: "imports point one way; see docs/architecture.md" }
        recording-file:
          files: ["${base-path}/recordings/*.go", "!$test"]
          deny:
            - { pkg: mcploupe/recordings/, desc: "recordings is only the file; importing and redacting are built on it" }
        recordings:
          files: ["${base-path}/recordings/**", "!$test"]
          list-mode: lax
          allow: [*atomicfile, *text, *browser, mcploupe/protocol, mcploupe/recordings]
          deny: *upward
        session:
          files: ["${base-path}/session/**", "!$test"]
          list-mode: lax
          allow: [*atomicfile, *text, *browser, mcploupe/protocol, mcploupe/recordings, mcploupe/session]
          deny: *upward
        views:
          files: ["${base-path}/views/**", "!$test"]
          list-mode: lax
          allow: [*atomicfile, *text, *browser, mcploupe/protocol, mcploupe/recordings, mcploupe/session, mcploupe/themes, mcploupe/views]
          deny: *upward
        tui:
          files: ["${base-path}/tui/**", "!$test"]
          list-mode: lax
          allow: [*atomicfile, *text, *browser, mcploupe/protocol, mcploupe/recordings, mcploupe/session, mcploupe/themes, mcploupe/views, mcploupe/tui]
          deny: *upward
        config:
          files: ["${base-path}/internal/config/**", "!$test"]
          list-mode: lax
          allow: [*atomicfile, *text, mcploupe/protocol, mcploupe/session, mcploupe/themes]
          deny: *upward
        target:
          files: ["${base-path}/internal/target/**", "!$test"]
          list-mode: lax
          allow: [*atomicfile, *text, *browser, mcploupe/protocol, mcploupe/recordings, mcploupe/session, mcploupe/internal/config]
          deny: &belowCommands
            - { pkg: mcploupe/, desc: "imports point one way; see docs/architecture.md" }
            - { pkg: github.com/spf13/, desc: only internal/cli parses a command line }
        inspector:
          files: ["${base-path}/internal/inspector/**", "!$test"]
          list-mode: lax
          allow: [*atomicfile, *text, *browser, mcploupe/protocol, mcploupe/recordings, mcploupe/session, mcploupe/themes, mcploupe/views, mcploupe/tui,
            mcploupe/internal/config, mcploupe/internal/target]
          deny: *belowCommands
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
