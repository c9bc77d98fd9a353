package lint

import (
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

func listRules() Topic {
	return Topic{"Lists, resources and content", []*session.Rule{
		cursorInvented, cursorLoop, cacheHints, contentInvalid, resourceNotFoundCode, iconScheme, iconSingular,
	}}
}

var (
	cursorInvented = &session.Rule{
		ID: "cursor-invented", Severity: session.Must, Page: "server/utilities/pagination",
		Summary: "A cursor is one that the other side gave, unchanged.",
		Fix:     "Send nextCursor back as it came, and no cursor for the first page.",
	}
	cursorLoop = &session.Rule{
		ID: "cursor-loop", Severity: session.Should, Page: "server/utilities/pagination",
		Summary: "Following nextCursor leads to the end of a list.",
		Fix:     "Leave nextCursor out of the last page. An empty string is a cursor like any other.",
	}
	cacheHints = &session.Rule{
		ID: "cache-hints", Severity: session.Must, Since: v260728, Page: "server/utilities/caching",
		Summary: "Discovery, lists and reads have a ttlMs of 0 or more, and a cacheScope that is the same on every page.",
		Fix:     `Add "ttlMs": 0 and "cacheScope": "private" if nothing may be cached.`,
	}
	contentInvalid = &session.Rule{
		ID: "content-invalid", Severity: session.Must, Page: "schema",
		Summary: "A content block has a type that the revision knows, and binary data is in base64.",
		Fix:     "Use a type of the revision in force, and standard base64: padded, on one line, with no data: prefix.",
	}
	resourceNotFoundCode = &session.Rule{
		ID: "resource-not-found-code", Severity: session.Should, Page: "server/resources",
		Summary: "A missing resource is error -32002. From 2026-07-28 it MUST be -32602, and never empty contents.",
		Fix:     "Answer with the code of the revision in force.",
	}
	iconScheme = &session.Rule{
		ID: "icon-scheme", Severity: session.Should, Since: v251125, Page: "basic",
		Summary: "An icon's src is an https: or data: URI, since clients refuse any other.",
		Fix:     "Serve the icon over https, or embed it as a data: URI.",
	}
	iconSingular = &session.Rule{
		ID: "icon-singular", Severity: session.Hint, Page: "basic",
		Summary: `Icons are in an "icons" array. Most clients ignore "icon".`,
		Fix:     `Send "icons": [{"src": "..."}].`,
	}
)

type cacheScope uint8

const (
	noScope cacheScope = iota
	publicScope
	privateScope
)

func scopeOf(result protocol.JSON) cacheScope {
	switch scope := result.Get("cacheScope"); {
	case scope.Is("public"):
		return publicScope
	case scope.Is("private"):
		return privateScope
	}
	return noScope
}

func (l *Linter) cursorKey(cursor protocol.JSON) uint64 {
	return digest(slices.Concat([]byte(l.u.Method), []byte{0}, cursor.TextBytes()))
}

func (l *Linter) checkCursor() {
	cursor := l.u.Params.Get("cursor")
	// With no sessions, a client may go on from a page that an earlier process fetched.
	if !cursor.IsString() || !l.past.whole() || l.revision.Modern() && !l.past.listed {
		return
	}
	if _, given := l.cursors[l.cursorKey(cursor)]; !given {
		l.reportUnless(masked(cursor), cursorInvented, "/params/cursor", "no page of %s gave the cursor %s", l.u.Method, quote(cursor.Text()))
	}
}

func (l *Linter) checkPage() {
	u, result := l.u, l.u.Message.Result
	scope, next := scopeOf(result), result.Get("nextCursor")
	if cursor := u.Params.Get("cursor"); cursor.IsString() && scope != noScope {
		if before := l.cursors[l.cursorKey(cursor)]; before != noScope && before != scope {
			l.report(cacheHints, "/result/cacheScope", "the cacheScope is %s, unlike that of the page before", result.Get("cacheScope"))
		}
	}
	l.past.listed = true
	if next.IsString() {
		l.cursors[l.cursorKey(next)] = scope
	}
	if u.Looped {
		l.reportUnless(masked(next), cursorLoop, "/result/nextCursor", "the cursor %s came before, so the list never ends", describe(next))
	}
	kind, isCatalog := protocol.ListKindOf(u.Method)
	if !isCatalog || l.grammar.entries[kind] == nil {
		return
	}
	if u.List != nil && u.List.Problem != "" && !u.Looped && result.Get(kind.Member()).IsArray() {
		l.doubt(LimitReached, nil, "%s: %s", u.Method, u.List.Problem)
	}
	// A list that is the same as the one before keeps that one's entries, with their findings.
	unchanged := u.List != nil && u.List.Previous != nil && len(u.List.Items) > 0 &&
		len(u.List.Previous.Items) > 0 && u.List.Items[0] == u.List.Previous.Items[0]
	l.checkEntries(kind, result.Get(kind.Member()), unchanged)
	if u.List != nil && u.List.Problem == "" && !unchanged && kind == protocol.Tools {
		l.checkToolList(u.List)
	}
}

// checkEntries spares hosts that list again and again. A page that was flawed before
// waits for the end of its list, when it is known whether its entries are new ones.
func (l *Linter) checkEntries(kind protocol.ListKind, page protocol.JSON, unchanged bool) {
	u, past, key := l.u, l.past, digest(page)
	before := len(u.Findings())
	switch flawed, checked := past.pages[key]; {
	case flawed:
		past.postponed[kind] = append(past.postponed[kind], u.Items...)
	case checked:
	case u.Items == nil:
		// The fold has no entries for a page that continues no listing.
		for index, entry := range page.Items() {
			l.checkEntry(kind, index, entry)
		}
	default:
		l.checkItems(u.Items)
		past.pages[key] = len(u.Findings()) > before
	}
	if u.List != nil {
		if !unchanged {
			l.checkItems(past.postponed[kind])
		}
		past.postponed[kind] = nil
	}
}

func (l *Linter) checkItems(items []*session.Item) {
	perRule := l.perRule
	for _, item := range items {
		l.item, l.perRule = item, nil
		l.checkEntry(item.Kind, item.Index, item.Raw)
	}
	l.item, l.perRule = nil, perRule
}

func (l *Linter) checkEntry(kind protocol.ListKind, index int, entry protocol.JSON) {
	l.path = append(l.path, segment{pointer: "/result/" + kind.Member()})
	l.walk(segment{index: index}, l.grammar.entries[kind], entry, messageShape)
	if kind == protocol.Tools {
		l.checkToolName(index, entry.Get("name"))
	}
	l.path = l.path[:0]
}

func itemPath(item *session.Item) string {
	return "/result/" + item.Kind.Member() + "/" + strconv.Itoa(item.Index)
}

func (l *Linter) checkIconSource(source protocol.JSON) {
	address := source.TextBytes()
	scheme, _, _ := strings.Cut(strings.ToLower(string(address[:min(len(address), len("https:"))])), ":")
	if scheme != "https" && scheme != "data" {
		l.reportUnless(masked(source), iconScheme, "", "clients refuse the icon %s", quote(string(address)))
	}
}

func (l *Linter) flagSingularIcon(icon protocol.JSON) {
	if icon.IsString() {
		l.report(iconSingular, "", `there is an "icon" string where an "icons" array belongs`)
	}
}

func (l *Linter) checkTextOrBlob(contents protocol.JSON) {
	for name := range contents.RawMembers() {
		if name.Is("text") || name.Is("blob") {
			return
		}
	}
	l.report(messageShape, "", `%s has neither "text" nor "blob"`, l.label())
}

func (l *Linter) checkBase64(value protocol.JSON) {
	switch binary, err := protocol.ParseBinary(value); {
	case err == nil && binary.Flaw == protocol.NoFlaw:
	case binary.Flaw == protocol.DataURI:
		l.report(contentInvalid, "", "%s is a data: URI, not bare base64", l.label())
	case err != nil:
		l.reportUnless(masked(value), contentInvalid, "", "%s is not base64: %v", l.label(), err)
	case binary.Flaw == protocol.URLSafe:
		l.report(contentInvalid, "", `%s is URL-safe base64, with "-" and "_" for "+" and "/"`, l.label())
	// Many decoders allow the rest.
	case binary.Flaw == protocol.BadPadding:
		l.report(contentInvalid, "", `%s is not padded with "=" to a multiple of four, so strict decoders refuse it`, l.label()).Severity = session.Should
	default:
		l.report(contentInvalid, "", "%s has line breaks or spaces, so strict decoders refuse it", l.label()).Severity = session.Should
	}
}

// checkNotFoundCode reports whether an error says that a resource is missing, but with the wrong code.
func (l *Linter) checkNotFoundCode(failure *protocol.Error) bool {
	expected := int64(protocol.CodeResourceNotFound)
	if l.revision.Modern() {
		expected = protocol.CodeInvalidParams
	}
	words := strings.ToLower(failure.Message)
	missing := failure.Code == protocol.CodeResourceNotFound || strings.Contains(words, "unknown resource") ||
		strings.Contains(words, "resource") && strings.Contains(words, "not found") && failure.Code != protocol.CodeMethodNotFound
	if !missing || failure.Code == expected || l.revision == "" {
		return false
	}
	finding := l.report(resourceNotFoundCode, "/error/code", "a missing resource is %d in %s, not %d", expected, l.revision, failure.Code)
	if l.revision.Modern() {
		finding.Severity = session.Must
	}
	return true
}

func (l *Linter) checkContents() {
	if contents := l.u.Message.Result.Get("contents"); l.revision.Modern() && contents.IsArray() && isEmpty(contents) {
		// Nothing on the wire says whether the resource exists.
		l.report(resourceNotFoundCode, "/result/contents", "contents is empty, which is not allowed if the resource does not exist").Severity = session.Hint
	}
}
