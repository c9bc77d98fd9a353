package carry

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// Period is the time for which a session had run when a reply came.
type Period struct{ From, To time.Time }

// skew is how far a server's clock may be from ours.
const skew = 5 * time.Second

// holds reports whether a reading, which is cut down to a whole unit, can have been taken in the period.
func (p Period) holds(reading time.Time, unit time.Duration) bool {
	return !reading.Add(unit).Before(p.From.Add(-skew)) && !reading.After(p.To.Add(skew))
}

// timePattern matches a time of day, with the date before it and the zone after it as the common runtimes print them.
var timePattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		day  = `(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)`
		date = `\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d?[/.]\d\d?[/.]\d{4},? |` + day + `, \d\d [A-Z][a-z]{2} \d{4} |` + day + ` [A-Z][a-z]{2} +\d\d? (?:\d{4} )?`
		zone = `Z|[+-]\d\d:?\d\d| [+-]\d{4}| GMT(?:[+-]\d{4})?| UTC(?: \d{4}\b)?|[ \x{202f}](?:[AP]M|[ap]m\b)| \d{4}\b`
	)
	return regexp.MustCompile(`\b(?:` + date + `)?\d?\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:` + zone + `)?`)
})

// appendTimes adds the times that a text has from an offset on.
func appendTimes(spans []span, text string, from int) []span {
	// The pattern is slow, so it only reads around a colon between digits.
	const reach = 32
	for at := from; ; at++ {
		next := strings.IndexByte(text[at:], ':')
		if next < 0 {
			return spans
		}
		at += next
		if at == from || at+1 == len(text) || !isDigit(rune(text[at-1])) || !isDigit(rune(text[at+1])) {
			continue
		}
		start := max(at-reach, from)
		if found := timePattern().FindStringIndex(text[start:min(at+reach, len(text))]); found != nil && start+found[0] < at {
			from = start + found[1]
			spans, at = append(spans, span{start + found[0], from}), max(at, from-1)
		}
	}
}

// layout is one way to write a time.
type layout struct {
	format string
	// zoned means that the text names its offset from UTC, and dated its day.
	zoned, dated bool
	unit         time.Duration
}

// layouts holds the layouts by their outline.
var layouts = sync.OnceValue(func() map[outline][]layout {
	all := []layout{
		{time.DateOnly, false, true, 24 * time.Hour}, {"1/2/2006", false, true, 24 * time.Hour},
		{"20060102T150405Z0700", true, true, time.Second}, {time.ANSIC, false, true, time.Second}, {"Mon Jan _2 15:04:05 UTC 2006", true, true, time.Second},
	}
	dates := []string{"2006-01-02T", "2006-01-02 ", "2006/01/02 ", "1/2/2006, ", "2/1/2006, ", "1/2/2006 ", "2.1.2006, ", "2.1.2006 ", "2/1/2006 ", "Mon, 02 Jan 2006 ", "Mon Jan 02 2006 ", ""}
	for _, date := range dates {
		for clock, unit := range map[string]time.Duration{"15:04:05": time.Second, "15:04": time.Minute, "3:04:05 PM": time.Second, "3:04 PM": time.Minute, "3:04:05 pm": time.Second, "3:04 pm": time.Minute} {
			for _, zone := range []string{"", "Z07:00", "Z0700", " -0700", " GMT", " GMT-0700", " UTC"} {
				all = append(all, layout{date + clock + zone, zone != "", date != "", unit})
			}
		}
	}
	byOutline := map[outline][]layout{}
	for _, l := range all {
		byOutline[outlineOf(l.format)] = append(byOutline[outlineOf(l.format)], l)
	}
	return byOutline
})

// outline is what a time shares with the formats that it may fit, so that few need be tried.
type outline struct {
	// lead is the first character that is no digit, with one letter for all.
	lead          rune
	clock, spaced bool
}

func outlineOf(word string) outline {
	lead, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(word, isDigit))
	if isLetter(lead) {
		lead = 'a'
	}
	return outline{lead, strings.Contains(word, ":"), strings.Contains(word, " ")}
}

// readings returns the layouts that a word fits, each with the time that it then gives, as if in UTC where it names no zone.
func readings(word string) map[layout]time.Time {
	const longest = 48
	if len(word) > longest || !strings.ContainsAny(word, "-/:T") || !strings.ContainsFunc(word, isDigit) {
		return nil
	}
	word = strings.ReplaceAll(word, "\u202f", " ")
	all := map[layout]time.Time{}
	for _, l := range layouts()[outlineOf(word)] {
		if read, err := time.Parse(l.format, word); err == nil {
			all[l] = read
		}
	}
	return all
}

func isTime(word string) bool { return len(readings(word)) > 0 }

// IsBefore reports whether a word is a date that lies before a time.
func IsBefore(word string, limit time.Time) bool {
	for l, read := range readings(word) {
		if l.dated && read.Before(limit) {
			return true
		}
	}
	return false
}

// readsClock reports whether two words are times in one notation, of which each fell within its own session.
func readsClock(before, after string, then, now Period) bool {
	if was, unit, ok := unixTime(before); ok {
		is, sameUnit, ok := unixTime(after)
		return ok && unit == sameUnit && then.holds(was, unit) && now.holds(is, unit)
	}
	before, after = plainStamps(before, after)
	earlier := readings(before)
	for l, is := range readings(after) {
		// With a date and a time of day there is little left to chance, so the recording may come from any zone.
		anyZone := l.dated && l.unit <= time.Second
		if was, ok := earlier[l]; ok && l.within(was, then, anyZone) && l.within(is, now, false) {
			return true
		}
	}
	return false
}

// stampPattern matches a date and time as the name of a file has it, such as 20270104_182336.
var stampPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\D*)(20\d\d)-?(\d\d)-?(\d\d)[T_-]?(\d\d)-?(\d\d)-?(\d\d)(\D*)$`)
})

// plainStamps returns two words that differ only in such a stamp as ordinary times, and any others as they are.
func plainStamps(before, after string) (was, is string) {
	withoutDigits := func(word string) string { return strings.Join(strings.FieldsFunc(word, isDigit), "0") }
	if len(before) != len(after) || !stampPattern().MatchString(before) || !stampPattern().MatchString(after) || withoutDigits(before) != withoutDigits(after) {
		return before, after
	}
	const plain = "$2-$3-$4 $5:$6:$7"
	return stampPattern().ReplaceAllString(before, plain), stampPattern().ReplaceAllString(after, plain)
}

// within reports whether a reading fell within a period. One that names no zone is taken as UTC or as local time.
func (l layout) within(reading time.Time, period Period, anyZone bool) bool {
	const day, quarter = 24 * time.Hour, 15 * time.Minute
	offsets := []time.Duration{0}
	if !l.zoned {
		_, local := period.To.Local().Zone()
		offsets = append(offsets, time.Duration(local)*time.Second)
		for offset := -12 * time.Hour; anyZone && offset <= 14*time.Hour; offset += quarter {
			offsets = append(offsets, offset)
		}
	}
	for _, offset := range offsets {
		at := reading.Add(-offset)
		if !l.dated {
			// The latest such time of day that is not after the period.
			latest := period.To.Add(skew)
			at = latest.Truncate(day).Add(at.Sub(at.Truncate(day)))
			if at.After(latest) {
				at = at.Add(-day)
			}
		}
		if period.holds(at, l.unit) {
			return true
		}
	}
	return false
}

// unixTime reads a count of seconds since 1970, or of thousandths, millionths or billionths of one.
func unixTime(word string) (at time.Time, unit time.Duration, ok bool) {
	whole, _, _ := strings.Cut(word, ".")
	count, err := strconv.ParseInt(whole, 10, 64)
	unit = map[int]time.Duration{10: time.Second, 13: time.Millisecond, 16: time.Microsecond, 19: time.Nanosecond}[len(whole)]
	if err != nil || unit == 0 || !isNumber(word) {
		return time.Time{}, 0, false
	}
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit)), unit, true
}
