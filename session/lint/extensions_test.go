package lint_test

// The transcripts and the reference cover the rules of extensions too.
import _ "mcploupe/session/extensions/tasks"
