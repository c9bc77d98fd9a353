package report

import (
	"bytes"

	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/answers"
)

// secretForms finds the passwords that were typed into another client's forms, as in a tap or
// an import, where only the question tells that a field such as "value" holds one.
type secretForms struct {
	redactor *recordings.Redactor
	// open holds the secret fields of each question that has any.
	open map[formID][]string
}

// formID is a pushed question's id as JSON, or the key of one in a result.
type formID struct {
	conn uint32
	name string
}

func (f *secretForms) learn(frame protocol.Frame) {
	switch {
	case frame.Channel != protocol.Wire:
	case frame.From == protocol.Server && bytes.Contains(frame.Data, []byte(`"requestedSchema"`)):
		message := protocol.Parse(frame.Data)
		f.noteQuestion(formID{frame.Conn, string(message.ID)}, message.Params)
		for _, holder := range []protocol.JSON{message.Result, message.Params} {
			for key, request := range holder.Get("inputRequests").Members() {
				f.noteQuestion(formID{frame.Conn, key}, request.Get("params"))
			}
		}
	case frame.From == protocol.Client && len(f.open) > 0:
		message := protocol.Parse(frame.Data)
		if message.Type == protocol.Response {
			f.learnAnswer(formID{frame.Conn, string(message.ID)}, message.Result)
		}
		for key, answer := range message.Params.Get("inputResponses").Members() {
			f.learnAnswer(formID{frame.Conn, key}, answer)
		}
	}
}

func (f *secretForms) noteQuestion(id formID, params protocol.JSON) {
	if fields := answers.SecretFields(&session.Question{Kind: session.FormQuestion, Params: params}); len(fields) > 0 {
		f.open[id] = fields
	} else {
		delete(f.open, id)
	}
}

func (f *secretForms) learnAnswer(id formID, answer protocol.JSON) {
	for _, field := range f.open[id] {
		f.redactor.LearnMember(field, answer.Get("content", field))
	}
	delete(f.open, id)
}
