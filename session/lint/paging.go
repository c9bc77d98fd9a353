package lint

import (
	"fmt"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
)

var cursorIgnored = listRules.Rule(session.Rule{
	ID: "cursor-ignored", Severity: session.Should, Page: "server/utilities/pagination#implementation-guidelines",
	Summary: "A tapped host follows nextCursor to the end of the tools. For other lists, which it may page on demand, this is a hint.",
	Fix:     "As a host, list again with each nextCursor. As a server that must work with this host, send one page. 'mcploupe list' shows every entry.",
})

// unfollowedPage is a page whose nextCursor the host has not yet used.
type unfollowedPage struct {
	// seq is zero if there is none.
	seq protocol.Seq
	at  session.Instant
	// seen counts the entries of this page and of those before it.
	seen int
}

// noteNextCursor is told of each page of a list of the catalog.
func noteNextCursor(l *Linter, kind protocol.ListKind, continues bool) {
	u, page := l.Update, &l.past.unfollowed[kind]
	if !continues {
		page.seen = 0
	}
	page.seq, page.at, page.seen = 0, u.Entry.At, page.seen+len(u.Items)
	if u.NextCursor.IsString() && u.Conn.Start.Tapped {
		page.seq = u.Frame.Seq
	}
}

func init() {
	for kind := range protocol.ListKinds {
		OnRequest(func(l *Linter) { checkRelisting(l, kind) }, kind.Method())
	}
	OnRequest(checkToolsPaged, protocol.CallTool)
	OnEvent(checkPagedAtExit)
}

func checkRelisting(l *Linter, kind protocol.ListKind) {
	page := &l.past.unfollowed[kind]
	if !l.Update.Params.Get("cursor").Exists() && l.Arrived(page.at) {
		reportUnfollowed(l, kind)
	}
	if l.Update.Params.Get("cursor").Exists() {
		page.seq = 0
	}
}

// checkToolsPaged tells of the fault while the host is still running.
func checkToolsPaged(l *Linter) {
	if page := l.past.unfollowed[protocol.Tools]; page.seq != 0 && l.Arrived(page.at) {
		reportUnfollowed(l, protocol.Tools)
	}
}

func checkPagedAtExit(l *Linter, exit protocol.Exit) {
	clean := exit.Asked || exit.Code != nil && *exit.Code == 0
	for kind := range protocol.ListKinds {
		// A server that fails may leave the host no time to go on.
		if clean || l.Arrived(l.past.unfollowed[kind].at) {
			reportUnfollowed(l, kind)
		}
	}
}

func reportUnfollowed(l *Linter, kind protocol.ListKind) {
	page, noun := &l.past.unfollowed[kind], kind.String()[:len(kind.String())-1]
	if page.seq == 0 || l.past.hasGap {
		return
	}
	// Only a listing that went to the end can tell how long the list is.
	missed := fmt.Sprintf("it saw only the first %s; the rest were never sent, so the log cannot count them", text.Count(page.seen, noun))
	if whole := l.Update.State.Catalog[kind]; whole.Len() > page.seen && !whole.Partial && whole.Problem == "" {
		missed = fmt.Sprintf("it never saw %d of the %s", whole.Len()-page.seen, text.Count(whole.Len(), noun))
	}
	finding := l.Report(cursorIgnored, "/result/nextCursor", "the host did not follow the nextCursor of %s, so %s", kind.Method(), missed)
	finding.Seq, finding.Side = page.seq, protocol.Client
	if kind != protocol.Tools {
		finding.Severity = session.Hint
	}
	page.seq = 0
}
