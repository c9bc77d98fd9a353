package answers

import (
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
)

// SecretFields names the fields of a form that seem to ask for a password, key or token.
func SecretFields(q *session.Question) []string {
	if q.Kind != session.FormQuestion {
		return nil
	}
	return secrets.FormFields(q.Params)
}

// SecretWarning is what the user is told of a form with secret fields.
func SecretWarning(names []string) string {
	return "This form seems to ask for a secret (" + strings.Join(names, ", ") + "), which a server should do on a web page. " +
		"The value goes to the server, but is masked in the recording and not remembered."
}

// Conceal returns an answer fit to be shown, with stars for each secret value.
func Conceal(q *session.Question, answer protocol.JSON) protocol.JSON {
	for _, name := range SecretFields(q) {
		if content := answer.Get("content"); content.Get(name) != nil {
			answer = answer.With("content", content.With(name, protocol.String("********")))
		}
	}
	return answer
}
