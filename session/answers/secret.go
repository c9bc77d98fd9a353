package answers

import (
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/recordings"
	"mcploupe/session"
)

// SecretFields names the fields of a form that seem to ask for a password, key or token.
func SecretFields(q *session.Question) []string {
	if q.Kind != session.FormQuestion {
		return nil
	}
	var names []string
	typed := slices.DeleteFunc(slices.Clone(Fields(q)), func(field *schema.Field) bool {
		return field.Kind == schema.Boolean || field.Kind == schema.Choice || field.Kind == schema.Checklist
	})
	for _, field := range typed {
		// Where there is one box to type in, the message is its label.
		if seemsSecret(field) || len(typed) == 1 && !seemsPublic(field) && namesSecret(Message(q)) {
			names = append(names, field.Name)
		}
	}
	return names
}

func seemsSecret(field *schema.Field) bool {
	return field.Format == "password" || field.Keyword("writeOnly").Bool() ||
		recordings.LooksSecret(field.Name) || recordings.LooksSecret(field.Title) ||
		!seemsPublic(field) && namesSecret(field.Name+"\n"+field.Title+"\n"+field.Description)
}

// seemsPublic reports whether a field is plainly something else, whatever is said around it.
func seemsPublic(field *schema.Field) bool {
	name := strings.ToLower(field.Name)
	return field.Format != "" || slices.ContainsFunc(
		[]string{"name", "user", "login", "email", "hint", "reason", "length", "label", "url", "path", "file"},
		func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func namesSecret(prose string) bool {
	prose = strings.NewReplacer(" ", "", "_", "", "-", "").Replace(strings.ToLower(prose))
	return slices.ContainsFunc([]string{
		"password", "passphrase", "passcode", "apikey", "apitoken", "accesskey", "accesstoken", "authtoken", "bearertoken", "yourtoken",
		"secretkey", "privatekey", "clientsecret", "onetimecode", "cardnumber", "securitycode", "cvv", "cvc",
	}, func(phrase string) bool { return strings.Contains(prose, phrase) })
}

// SecretWarning is what the user is told of a form with secret fields.
func SecretWarning(names []string) string {
	return "This form seems to ask for a secret (" + strings.Join(names, ", ") + "), which a server should do on a web page. " +
		"The value goes to the server, but is masked in the recording and not remembered."
}

// Learn adds the secret values of an answer to secrets. Call it before the answer goes out.
func Learn(secrets *recordings.Secrets, q *session.Question, answer protocol.JSON) {
	for _, name := range SecretFields(q) {
		secrets.LearnMember(name, answer.Get("content", name))
	}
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
