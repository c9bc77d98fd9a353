package lint

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

var (
	cursorInvented = listRules.Rule(session.Rule{
		ID: "cursor-invented", Severity: session.Must, Page: "server/utilities/pagination#implementation-guidelines",
		Summary: "A cursor is one that the other side gave, unchanged.",
		Fix:     "Send nextCursor back as it came, and no cursor for the first page.",
	})
	cursorLoop = listRules.Rule(session.Rule{
		ID: "cursor-loop", Severity: session.Should, Page: "server/utilities/pagination#response-format",
		Summary: "Following nextCursor leads to the end of a list.",
		Fix:     "Leave nextCursor out of the last page. An empty string is a cursor like any other.",
	})
	listRefused = listRules.Rule(session.Rule{
		ID: "list-refused", Severity: session.Must, Page: toolsPage + "#capabilities",
		Summary: "A server that declares tools, resources or prompts serves their list. Not to serve templates earns a hint.",
		Fix:     "Answer with the list, even if it is empty, or do not declare the capability.",
	})
	cacheHints = listRules.Rule(session.Rule{
		ID: "cache-hints", Severity: session.Must, Since: v260728, Page: "server/utilities/caching#cacheable-results",
		Summary: "Discovery, lists and reads have a ttlMs of 0 or more, and a cacheScope that is the same on every page.",
		Fix:     `Add "ttlMs": 0 and "cacheScope": "private" if nothing may be cached.`,
	})
	contentInvalid = listRules.Rule(session.Rule{
		ID: "content-invalid", Severity: session.Must, Page: "schema#content",
		Summary: "A content block has a type that the revision knows, and binary data is in base64.",
		Fix:     "Use a type of the revision in force, and standard base64: padded, on one line, with no data: prefix.",
	})
	resourceNotFoundCode = listRules.Rule(session.Rule{
		ID: "resource-not-found-code", Severity: session.Should, Page: "server/resources#error-handling",
		Summary: "A missing resource is error -32002, or -32602 as the SDKs send. From 2026-07-28 it MUST be -32602, and never empty contents.",
		Fix:     "Answer with the code of the revision in force.",
	})
	iconScheme = listRules.Rule(session.Rule{
		ID: "icon-scheme", Severity: session.Should, Since: v251125, Page: "basic#icons",
		Summary: "An icon's src is an https: or data: URI, since clients refuse other schemes. http: is legal, but earns a hint.",
		Fix:     "Serve the icon over https, or embed it as a data: URI.",
	})
	iconSingular = listRules.Rule(session.Rule{
		ID: "icon-singular", Severity: session.Hint, Page: "basic#icons",
		Summary: `Icons are in an "icons" array. Most clients ignore "icon".`,
		Fix:     `Send "icons": [{"src": "..."}].`,
	})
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

func cursorKey(l *Linter, cursor protocol.JSON) uint64 {
	return digest(slices.Concat([]byte(l.Update.Method), []byte{0}, cursor.TextBytes()))
}

func init() {
	for kind := range protocol.ListKinds {
		AddList(kind.Method())
		OnError(func(l *Linter) { checkListRefusal(l, kind) }, kind.Method())
	}
}

// AddList applies the rules of pagination to a method.
func AddList(method string) {
	OnRequest(checkCursor, method)
	OnResult(checkPage, method)
}

func checkListRefusal(l *Linter, kind protocol.ListKind) {
	u := l.Update
	if u.Message.Failure().Code != protocol.CodeMethodNotFound || !u.Conn.Server.Has(kind.Capability()) {
		return
	}
	finding := l.Report(listRefused, "/error/code", "the server declares capabilities.%s, but answered %s with error -32601", kind.Capability(), kind.Method())
	finding.Page = capabilityPage(kind.Capability())
	if kind == protocol.Templates {
		finding.Severity = session.Hint
	}
}

func checkCursor(l *Linter) {
	cursor := l.Update.Params.Get("cursor")
	// With no sessions, a client may go on from a page that an earlier process fetched.
	if !cursor.IsString() || !l.past.whole() || l.Revision.Modern() && !l.past.listed {
		return
	}
	if _, given := l.cursors[cursorKey(l, cursor)]; !given {
		l.ReportUnless(Masked(cursor), cursorInvented, "/params/cursor", "no page of %s gave the cursor %s", l.Update.Method, Quote(cursor.Text()))
	}
}

func checkPage(l *Linter) {
	u, result := l.Update, l.Update.Message.Result
	scope, next := scopeOf(result), result.Get("nextCursor")
	if cursor := u.Params.Get("cursor"); cursor.IsString() && scope != noScope {
		if before := l.cursors[cursorKey(l, cursor)]; before != noScope && before != scope {
			l.Report(cacheHints, "/result/cacheScope", "the cacheScope is %s, unlike that of the page before", result.Get("cacheScope"))
		}
	}
	l.past.listed = true
	if next.IsString() {
		l.cursors[cursorKey(l, next)] = scope
	}
	if u.Looped {
		l.ReportUnless(Masked(next), cursorLoop, "/result/nextCursor", "the cursor %s came before, so the list never ends", Describe(next))
	}
	kind, isCatalog := protocol.ListKindOf(u.Method)
	if !isCatalog || l.grammar.entries[kind] == nil {
		return
	}
	noteNextCursor(l, kind, u.Params.Get("cursor").Exists())
	if u.List != nil && u.List.Problem != "" && !u.Looped && result.Get(kind.Member()).IsArray() {
		l.Doubt(LimitReached, nil, "%s: %s", u.Method, u.List.Problem)
	}
	// A list that is the same as the one before keeps that one's entries, with their findings.
	unchanged := u.List != nil && u.List.Previous != nil && len(u.List.Items) > 0 &&
		len(u.List.Previous.Items) > 0 && u.List.Items[0] == u.List.Previous.Items[0]
	checkEntries(l, kind, result.Get(kind.Member()), unchanged)
	if u.List != nil && u.List.Problem == "" && !unchanged {
		for _, check := range checks.list[kind] {
			check(l, u.List)
		}
	}
}

// checkEntries skips a page that was checked before, since hosts list often. A page that was flawed before
// waits for the end of its list, when it is known whether its entries are new ones.
func checkEntries(l *Linter, kind protocol.ListKind, page protocol.JSON, unchanged bool) {
	u, past, key := l.Update, l.past, digest(page)
	before := len(u.Findings())
	switch flawed, checked := past.pages[key]; {
	case flawed:
		past.postponed[kind] = append(past.postponed[kind], u.Items...)
	case checked:
	case u.Items == nil:
		// The fold has no entries for a page that continues no listing.
		for index, entry := range page.Items() {
			checkEntry(l, kind, index, entry)
		}
	default:
		checkItems(l, u.Items)
		past.pages[key] = len(u.Findings()) > before
	}
	if u.List != nil {
		if !unchanged {
			checkItems(l, past.postponed[kind])
		}
		past.postponed[kind] = nil
	}
}

func checkItems(l *Linter, items []*session.Item) {
	perRule := l.perRule
	for _, item := range items {
		l.item, l.perRule = item, nil
		checkEntry(l, item.Kind, item.Index, item.Raw)
	}
	l.item, l.perRule = nil, perRule
}

func checkEntry(l *Linter, kind protocol.ListKind, index int, entry protocol.JSON) {
	l.path = append(l.path, segment{pointer: "/result/" + kind.Member()})
	l.walk(segment{index: index}, l.grammar.entries[kind], entry, messageShape)
	for _, check := range checks.entry[kind] {
		check(l, index, entry)
	}
	l.path = l.path[:0]
}

func itemPath(item *session.Item) string {
	return "/result/" + item.Kind.Member() + "/" + strconv.Itoa(item.Index)
}

func checkIconSource(l *Linter, source protocol.JSON) {
	address := source.TextBytes()
	scheme, _, _ := strings.Cut(strings.ToLower(string(address[:min(len(address), len("https:"))])), ":")
	switch scheme {
	case "https", "data":
	case "http":
		l.Report(iconScheme, "", "src is %s, which clients may refuse to load over http", Quote(string(address))).Severity = session.Hint
	default:
		l.ReportUnless(Masked(source), iconScheme, "", "src is %s, which clients refuse to load", Quote(string(address)))
	}
}

func flagSingularIcon(l *Linter, icon protocol.JSON) {
	if icon.IsString() {
		l.Report(iconSingular, "", `there is an "icon" string where an "icons" array belongs`)
	}
}

func checkTextOrBlob(l *Linter, contents protocol.JSON) {
	for name := range contents.RawMembers() {
		if name.Is("text") || name.Is("blob") {
			return
		}
	}
	l.Report(messageShape, "", `%s has neither "text" nor "blob"`, l.label())
}

func checkBase64(l *Linter, value protocol.JSON) {
	switch binary, err := protocol.ParseBinary(value); {
	case err == nil && binary.Flaw == protocol.NoFlaw:
	case binary.Flaw == protocol.DataURI:
		l.Report(contentInvalid, "", "%s is a data: URI, not bare base64", l.label())
	case err != nil:
		l.ReportUnless(Masked(value), contentInvalid, "", "%s is not base64: %v", l.label(), err)
	case binary.Flaw == protocol.URLSafe:
		l.Report(contentInvalid, "", `%s is URL-safe base64, with "-" and "_" for "+" and "/"`, l.label())
	case binary.Flaw == protocol.BadPadding && bytes.ContainsRune(value.TextBytes(), '='):
		l.Report(contentInvalid, "", `%s has the wrong number of "=" for its length`, l.label())
	// Many decoders allow the rest.
	case binary.Flaw == protocol.BadPadding:
		l.Report(contentInvalid, "", `%s is not padded with "=" to a multiple of four, so strict decoders refuse it`, l.label()).Severity = session.Should
	default:
		l.Report(contentInvalid, "", "%s has line breaks or spaces, so strict decoders refuse it", l.label()).Severity = session.Should
	}
}

// checkNotFoundCode reports whether an error says that a resource is missing, but with the wrong code.
func checkNotFoundCode(l *Linter, failure *protocol.Error) bool {
	expected := int64(protocol.CodeResourceNotFound)
	if l.Revision.Modern() {
		expected = protocol.CodeInvalidParams
	}
	words := strings.ToLower(failure.Message)
	missing := failure.Code == protocol.CodeResourceNotFound || strings.Contains(words, "unknown resource") ||
		strings.Contains(words, "resource") && strings.Contains(words, "not found") && failure.Code != protocol.CodeMethodNotFound
	if !missing || failure.Code == expected || failure.Code == protocol.CodeInvalidParams || l.Revision == "" {
		return false
	}
	finding := l.Report(resourceNotFoundCode, "/error/code", "a missing resource is %d in %s, not %d", expected, l.Revision, failure.Code)
	if l.Revision.Modern() {
		finding.Severity = session.Must
	}
	return true
}

func init() { OnResult(checkContents, protocol.ReadResource) }

func checkContents(l *Linter) {
	if contents := l.Update.Message.Result.Get("contents"); l.Revision.Modern() && contents.IsArray() && isEmpty(contents) {
		// Nothing on the wire says whether the resource exists.
		l.Report(resourceNotFoundCode, "/result/contents", "contents is empty, which is not allowed if the resource does not exist").Severity = session.Hint
	}
}
