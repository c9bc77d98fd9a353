package watch

import (
	"strings"
	"testing"
	"time"
)

// sorted plays runs, one a line, and returns what was taken for saves in each. A line is a step,
// or "idle", and the files that change meanwhile: +added, -removed or modified. A step that ends in ! is cut short.
func sorted(lines ...string) string {
	o, now := newChangeClassifier(), time.Unix(0, 0)
	var verdicts []string
	for _, line := range lines {
		now = now.Add(10 * time.Second)
		words := strings.Fields(line)
		if name, cut := strings.CutSuffix(words[0], "!"); name != "idle" {
			o.end(o.begin(step{name: name}, now), now.Add(time.Second), !cut)
		}
		var changes []Change
		for _, word := range words[1:] {
			kind := map[byte]ChangeKind{'+': Added, '-': Removed}[word[0]]
			changes = append(changes, Change{Path: strings.TrimLeft(word, "+-"), Kind: kind, First: now, Last: now})
		}
		saves, _ := o.classify(changes)
		verdicts = append(verdicts, strings.Join(relative(saves), " "))
	}
	return strings.Join(verdicts, "|")
}

func TestSavesAreToldFromOutput(t *testing.T) {
	for name, test := range map[string]struct {
		runs []string
		want string
	}{
		"a call writes one file":             {[]string{"call +out.txt", "idle a.js", "call out.txt", "call out.txt"}, "out.txt|a.js||"},
		"a call writes a new file each time": {[]string{"call +1.txt", "call +2.txt", "call +3.txt -2.txt", "call +4.txt -3.txt"}, "1.txt|||"},
		"a call comes to write":              {[]string{"call", "call! out.txt", "call out.txt"}, "|out.txt|"},
		"a call writes what the user edits":  {[]string{"call data.json", "idle data.json", "call data.json"}, "data.json|data.json|"},
		"a save beside the output":           {[]string{"call +1.txt", "call +2.txt b.js +c.js"}, "1.txt|b.js c.js"},
		"a save during every rerun":          {[]string{"call", "idle a.js", "call! a.js", "call! a.js", "call! a.js"}, "|a.js|a.js|a.js|a.js"},
		"a save during every other build":    {[]string{"build b.js", "build", "build b.js", "build", "build b.js"}, "b.js||b.js||b.js"},
		"a save during another step":         {[]string{"build b.js", "call b.js"}, "b.js|b.js"},
		"a run cut short before it wrote":    {[]string{"call out.txt", "call! a.js", "call out.txt"}, "out.txt|a.js|"},
		"output that the user edits":         {[]string{"call out.txt", "call out.txt", "idle out.txt"}, "out.txt||out.txt"},
	} {
		if got := sorted(test.runs...); got != test.want {
			t.Errorf("%s: the saves are %q, want %q", name, got, test.want)
		}
	}
}

func TestAFileThatKeptCyclesGoingIsOutputUntilItIsSaved(t *testing.T) {
	o, began := newChangeClassifier(), time.Unix(0, 0)
	o.end(o.begin(step{name: "call"}, began), began, true)
	isSave := func(after time.Duration) bool {
		saves, _ := o.classify([]Change{{Path: "late.json", First: began.Add(after), Last: began.Add(after)}})
		return saves != nil
	}
	if !isSave(time.Second) {
		t.Error("a change soon after a run is no save")
	}
	o.markLooping([]Change{{Path: "late.json"}})
	if isSave(time.Second) {
		t.Error("it goes on starting cycles")
	}
	if !isSave(time.Minute) || !isSave(time.Second) {
		t.Error("a save does not make it the user's again")
	}
}

func TestALateWriteIsOutputButAQuickSaveIsNot(t *testing.T) {
	for _, test := range []struct {
		saved string
		want  bool
	}{{"main.js", false}, {"late.json", true}} {
		o, now := newChangeClassifier(), time.Unix(0, 0)
		isSave := func(path string, after time.Duration) bool {
			now = now.Add(after)
			saves, _ := o.classify([]Change{{Path: path, First: now, Last: now}})
			return saves != nil
		}
		o.end(o.begin(step{name: "call"}, now), now, true)
		isSave("late.json", time.Second/2)
		isSave(test.saved, time.Second/2)
		now = now.Add(time.Minute / 2)
		o.end(o.begin(step{name: "call"}, now), now, true)
		if got := isSave("late.json", time.Second/2); got != test.want {
			t.Errorf("after a save of %s, late.json is a save: %v", test.saved, got)
		}
	}
}

func TestASaveSoonAfterSeveralRunsIsNoRepeatOfItself(t *testing.T) {
	for _, after := range []time.Duration{0, time.Second} {
		o, now := newChangeClassifier(), time.Unix(0, 0)
		for range 3 {
			o.end(o.begin(step{name: "call"}, now), now, true)
		}
		change := Change{Path: "main.js", First: now.Add(after), Last: now.Add(after)}
		for attempt := range 2 {
			if saves, _ := o.classify([]Change{change}); saves == nil {
				t.Errorf("save %d, %v after the runs, is taken for output", attempt+1, after)
			}
			o.causes = nil
		}
	}
}

func TestASaveRightAfterAFailedStartIsNotItsOutput(t *testing.T) {
	o, now := newChangeClassifier(), time.Unix(0, 0)
	for _, started := range []bool{true, false} {
		now = now.Add(time.Minute)
		o.end(o.begin(startStep, now), now.Add(time.Second), started)
		at := now.Add(time.Second + debounce/2)
		if saves, _ := o.classify([]Change{{Path: "main.js", First: at, Last: at}}); len(saves) != 1 {
			t.Errorf("after a start that succeeded (%t) the save was taken for output", started)
		}
	}
}
