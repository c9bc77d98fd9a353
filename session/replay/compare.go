package replay

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/recordings/redact"
	"mcploupe/session"
	"mcploupe/session/diff"
)

// withoutEnvelope returns a result without the members that depend on the revision or the transport.
func withoutEnvelope(result protocol.JSON) protocol.JSON {
	if !result.IsObject() {
		return result
	}
	var members []protocol.Member
	for name, value := range result.Members() {
		switch name {
		case "resultType", "ttlMs", "cacheScope":
			continue
		case "_meta":
			for _, key := range []string{protocol.MetaServerInfo, protocol.MetaRelatedTask, protocol.MetaSubscriptionID, protocol.MetaProgressToken} {
				value = value.Without(key)
			}
			value = protocol.When(len(value) > len("{}"), value)
		}
		members = append(members, protocol.M(name, value))
	}
	return protocol.Object(members...)
}

// document returns an outcome as it is compared: the result, or an object with the error.
func document(outcome session.Outcome, acrossEras bool) protocol.JSON {
	if failure := outcome.Failure(); failure != nil {
		shown := outcome.Error
		if acrossEras && failure.Code == protocol.CodeResourceNotFound {
			shown = shown.With("code", protocol.Int(protocol.CodeInvalidParams))
		}
		return protocol.Object(protocol.M("error", shown))
	}
	result := withoutEnvelope(outcome.Result)
	if result.Get("isError").Kind() == protocol.FalseKind {
		return result.Without("isError")
	}
	return result
}

// alike reports whether two values are the same, but for what is masked in either.
func alike(recorded, given protocol.JSON) bool {
	return !slices.ContainsFunc(diff.Compare(recorded, given), func(change diff.Change) bool { return !differsByMask(change) })
}

// differsByMask reports whether a change is only between a placeholder and what it may stand for.
func differsByMask(change diff.Change) bool {
	return change.Kind == diff.Changed && !change.After.IsObject() && !change.After.IsArray() &&
		fillsIn(change.Before.Display(), change.After.Display())
}

// fillsIn reports whether text is the masked text with a word in the place of each placeholder. A placeholder alone stands for any text.
func fillsIn(masked, text string) bool {
	var pieces []string
	done := 0
	for place := range secrets.Places([]byte(masked)) {
		pieces, done = append(pieces, masked[done:place.Start]), place.End
	}
	pieces = append(pieces, masked[done:])
	rest, ok := strings.CutPrefix(text, pieces[0])
	if len(pieces) == 1 || !ok {
		return masked == text
	}
	rest, ok = strings.CutSuffix(rest, pieces[len(pieces)-1])
	if !ok {
		return false
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		_, rest, ok = strings.Cut(rest, piece)
		if !ok {
			return false
		}
	}
	alone := len(pieces) == 2 && pieces[0]+pieces[1] == ""
	return rest != "" && (alone || len(strings.Fields(masked)) == len(strings.Fields(text)))
}

// maskChanges masks in changes what sharing would mask in the later document.
func maskChanges(changes []diff.Change, before, after protocol.JSON) {
	redactor := redact.Knowing(nil)
	redactor.Learn(protocol.Frame{From: protocol.Server, Data: before})
	redactor.Learn(protocol.Frame{From: protocol.Server, Data: after})
	found := redactor.Secrets()
	for i := range changes {
		change := &changes[i]
		change.After = found.Mask(change.After)
		for j := range change.Lines {
			change.Lines[j].Text = found.MaskText(change.Lines[j].Text)
		}
	}
}

// clockShift recognises times that differ between two runs only because the server read its clock.
type clockShift struct {
	// then is when the recorded call was made, and shift how much later it was made again.
	then  time.Time
	shift time.Duration
	// slack allows for a time that was taken earlier in either session.
	slack time.Duration
}

// moved reports whether two times lie about as far apart as the two runs.
func (c clockShift) moved(before, after time.Time) bool {
	return (after.Sub(before) - c.shift).Abs() <= c.slack
}

var varying = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\d{4}-\d\d-\d\d[T ])?\d?\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d|[ \x{202f}][AP]M)?` +
		`|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b1\d{9}(\d{3}|\.\d+)?\b`)
})

// alwaysVaries reports whether a change is only in UUIDs, readings of the clock and masked values.
func (c clockShift) alwaysVaries(change diff.Change) bool {
	if differsByMask(change) {
		return true
	}
	kind := change.Before.Kind()
	if kind != change.After.Kind() || kind != protocol.StringKind && kind != protocol.NumberKind {
		return false
	}
	before, after := change.Before.Display(), change.After.Display()
	was, is := varying().FindAllString(before, -1), varying().FindAllString(after, -1)
	if len(was) == 0 || !fillsIn(varying().ReplaceAllString(before, "\x00"), varying().ReplaceAllString(after, "\x00")) {
		return false
	}
	return slices.EqualFunc(was, is, func(was, is string) bool {
		if was == is {
			return true
		}
		if before, ok := unixTime(was); ok {
			const aYear = 366 * 24 * time.Hour
			after, ok := unixTime(is)
			return ok && before.Sub(c.then).Abs() < aYear && c.moved(before, after)
		}
		before, notBefore := time.Parse(time.RFC3339, was)
		after, notAfter := time.Parse(time.RFC3339, is)
		// Without a date and a zone, nothing tells a clock's time from any other.
		return notBefore != nil || notAfter != nil || c.moved(before, after)
	})
}

// unixTime reads a count of seconds or milliseconds since 1970.
func unixTime(text string) (time.Time, bool) {
	const firstMillisecond = 1e12
	if !protocol.Valid([]byte(text)) {
		return time.Time{}, false
	}
	count, ok := protocol.JSON(text).Float()
	if count < firstMillisecond {
		count *= 1000
	}
	return time.UnixMilli(int64(math.Round(count))), ok
}

// catalogDocument returns a list as it is compared: an object of its entries by name, so that their order makes no difference.
func catalogDocument(list *session.List, acrossEras bool) protocol.JSON {
	var entries []protocol.Member
	for _, item := range list.Items[:list.Len()] {
		raw := item.Raw
		if acrossEras && list.Kind == protocol.Tools {
			raw = raw.Without("execution")
		}
		entries = append(entries, protocol.M(item.Key, raw))
	}
	return protocol.Object(protocol.M(list.Kind.Member(), protocol.Object(entries...)), protocol.M("problem", protocol.OptionalString(list.Problem)))
}
