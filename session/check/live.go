package check

import (
	"slices"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/lint"
)

// Unjudged logs a notice in a live session, and returns what its linter could not judge up to there.
// A missing reply or end does not count, since the caller judges each call by itself and the connection may stay open.
func Unjudged(live *session.Session, notice protocol.Notice, options Options) (sections []Section) {
	linter, ok := live.Linter().(*lint.Linter)
	if !ok {
		return []Section{{Label: "UNJUDGED", Title: "no rules", Body: "The session is not linted.\n", Effect: Incomplete}}
	}
	options.Ignore = append([]string{string(lint.ReplyMissing), string(lint.EndMissing)}, options.Ignore...)
	frame := protocol.EventFrame(protocol.Client, notice)
	live.Read(func(state *session.State) { frame.Conn = uint32(max(len(state.Connections), 1)) })
	// Only the fold's goroutine may read the linter.
	live.AppendThen(frame, func(*session.Update) { sections = Judge(live, linter, options).Sections(false) })
	live.Sync()
	return slices.DeleteFunc(sections, func(section Section) bool { return section.Effect != Incomplete })
}
