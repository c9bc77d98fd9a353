package secrets

import (
	"bytes"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// FormFields names the fields of an elicitation, given its params, that seem to ask for a password, key or token.
func FormFields(params protocol.JSON) []string {
	var typed []protocol.Member
	for name, field := range params.Get("requestedSchema", "properties").Members() {
		if !field.Get("type").Is("boolean") && !slices.ContainsFunc([]protocol.JSON{field, field.Get("items")}, isChoice) {
			typed = append(typed, protocol.M(name, field))
		}
	}
	var names []string
	for _, member := range typed {
		name, field := member.Name, member.Value
		said := []string{name, field.Get("title").Text(), field.Get("description").Text()}
		if len(typed) == 1 {
			said = append(said, params.Get("message").Text()) // Where there is one box to type in, the message is its label.
		}
		public := field.Get("format").Exists() || endsInAny(strings.ToLower(name), "name user login email hint reason length label url path file")
		if field.Get("format").Is("password") || field.Get("writeOnly").Bool() || Judge(name) >= Likely || Judge(said[1]) >= Likely ||
			!public && slices.ContainsFunc(said, namesSecret) {
			names = append(names, name)
		}
	}
	return names
}

func isChoice(field protocol.JSON) bool {
	options := slices.Concat(field.Get("oneOf").List(), field.Get("anyOf").List())
	return field.Get("enum").Exists() || len(options) > 0 && options[0].Get("const").Exists()
}

// namesSecret reports whether a sentence speaks of what can only be a credential.
func namesSecret(prose string) bool {
	before := ""
	for _, word := range nameWords(prose) {
		if judgeWord(before, word) == Certain || before == "your" && among(word, "token pin secret") {
			return true
		}
		before = word
	}
	return false
}

// formID is a pushed question's id as JSON, or the key of one in a result.
type formID struct {
	conn uint32
	name string
}

// learnForms adds the answers to secret fields. Only the question tells that a field such as "value"
// is one, and a tap must know before it writes the answer, with no fold to pair the two.
func (s *Set) learnForms(frame protocol.Frame) {
	s.reading.Lock()
	defer s.reading.Unlock()
	// The search starts at the name's rarest letter, which makes it several times quicker.
	asks := frame.From == protocol.Server && bytes.Contains(frame.Data, []byte("questedSchema"))
	if !asks && (frame.From == protocol.Server || len(s.forms) == 0) {
		return
	}
	for _, raw := range protocol.JSON(frame.Data).List() {
		if message := protocol.ParseValid(bytes.TrimSpace(raw)); asks {
			s.noteForms(frame.Conn, message)
		} else {
			s.learnAnswers(frame.Conn, message)
		}
	}
}

func (s *Set) noteForms(conn uint32, message protocol.Message) {
	note := func(name string, params protocol.JSON) {
		const mostForms = 1 << 16
		if len(s.forms)%mostForms == 0 {
			s.forms = map[formID][]string{}
		}
		if fields := FormFields(params); fields != nil {
			s.forms[formID{conn, name}] = fields
		} else {
			delete(s.forms, formID{conn, name})
		}
	}
	if message.Type == protocol.Request {
		note(string(protocol.IDOf(message.ID)), message.Params)
	}
	for _, holder := range []protocol.JSON{message.Result, message.Params} {
		for key, request := range holder.Get("inputRequests").Members() {
			note("key "+key, request.Get("params"))
		}
	}
}

func (s *Set) learnAnswers(conn uint32, message protocol.Message) {
	learn := func(name string, answer protocol.JSON) {
		for _, field := range s.forms[formID{conn, name}] {
			for item := range Items(answer.Get("content", field), Payload, nil) {
				if !item.IsName {
					s.Add(field, item.Value.Display())
				}
			}
		}
	}
	if message.Type == protocol.Response {
		learn(string(protocol.IDOf(message.ID)), message.Result)
	}
	for key, answer := range message.Params.Get("inputResponses").Members() {
		learn("key "+key, answer)
	}
}
