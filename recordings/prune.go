package recordings

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
)

const (
	// keepSuffix names an empty file beside a recording that exempts it from pruning.
	keepSuffix = ".keep"
	// A folder of more than manyFiles files is pruned once in pruneInterval, so
	// that a short command does not spend its time on listing it.
	manyFiles     = 256
	pruneInterval = 10 * time.Minute
	pruneStamp    = ".pruned"
	// largeShare makes a recording of more than 1/largeShare of the limit go before any smaller one.
	largeShare = 16
)

// pruning is a writer's part in keeping its folder within the limit. The writer's mutex guards files and unwritten.
type pruning struct {
	running sync.WaitGroup
	// serial lets one pruning run at a time.
	serial sync.Mutex
	// files are the paths that this log has recorded to.
	files []string
	// unwritten are the reports that a write-only log has yet to put in its file.
	unwritten []string
}

// startPruning makes room for the file that has just been begun, in the background. After a rollover
// only the log's own earlier files may go, so a flood costs no other recording.
func (l *Log) startPruning() {
	w, p := &l.writer, &l.writer.pruning
	if w.options.Path != "" || w.options.Limit <= 0 {
		return
	}
	p.files = append(p.files, w.file.Name())
	var own []string
	if len(p.files) > 1 {
		own = p.files
	}
	p.running.Go(func() {
		p.serial.Lock()
		defer p.serial.Unlock()
		if own == nil && !pruningIsDue(w.options.Dir) {
			return
		}
		if report := prune(w.options.Dir, w.options.Limit, own).String(); report != "" {
			l.reportPruned(report)
		}
	})
}

// AwaitPruning returns once Status.Pruned is up to date.
func (l *Log) AwaitPruning() { l.writer.pruning.running.Wait() }

func (l *Log) reportPruned(report string) {
	l.setStatus(func(s *Status) { s.Pruned = report })
	w := &l.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.options.WriteOnly {
		w.pruning.unwritten = append(w.pruning.unwritten, report)
		l.notePruned()
	}
}

// notePruned writes the reports of a write-only log, once it has a frame for them to follow.
// In any other log a frame must pass through the session, which reads Status.
func (l *Log) notePruned() {
	w := &l.writer
	if w.lastTime.IsZero() {
		return
	}
	for _, report := range w.pruning.unwritten {
		w.lastTime = w.lastTime.Add(time.Nanosecond)
		l.write(noticeLine(w.lastTime, protocol.Notice{Text: report, Warning: true}))
	}
	w.pruning.unwritten = nil
}

func pruningIsDue(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, pruneStamp))
	return err != nil || time.Since(info.ModTime()).Abs() >= pruneInterval
}

// pruned is what came of pruning a folder.
type pruned struct {
	limit   int64
	deleted []Summary
	// spared is the newest recording, if it was due for deletion and kept for now.
	spared *Summary
}

// String names no file, since it goes into a recording that may be shared.
func (p pruned) String() string {
	var parts []string
	if len(p.deleted) > 0 {
		newest := slices.MaxFunc(p.deleted, func(a, b Summary) int { return a.Time.Compare(b.Time) })
		when := "from"
		if len(p.deleted) > 1 {
			when = "the latest from"
		}
		parts = append(parts, fmt.Sprintf("deleted %s (%s, %s %s)", text.Count(len(p.deleted), "earlier recording"),
			text.Size(totalSize(p.deleted)), when, newest.Time.Local().Format("2006-01-02 15:04")))
	}
	if p.spared != nil {
		parts = append(parts, fmt.Sprintf("the previous recording (%s) goes next, unless you rename it or add a note", text.Size(p.spared.Size)))
	}
	if parts == nil {
		return ""
	}
	return fmt.Sprintf("the recordings were over recording_limit (%s): %s", text.Size(p.limit), strings.Join(parts, "; "))
}

// prune deletes as few recordings as bring the folder within the limit, and only
// those at the paths in own if there are any. Files that must stay do not count,
// or a large one would crowd out all others. What cannot be deleted is left for the next time.
func prune(dir string, limit int64, own []string) pruned {
	result := pruned{limit: limit}
	files := listFiles(dir)
	if len(files) > manyFiles {
		_ = os.WriteFile(filepath.Join(dir, pruneStamp), nil, 0o600)
	}
	if totalSize(files) <= limit {
		return result
	}
	files = prunable(files)
	if len(files) == 0 {
		return result
	}
	newest, excess := files[0].Path, totalSize(files)-limit
	if own != nil {
		files = slices.DeleteFunc(files, func(file Summary) bool { return !slices.Contains(own, file.Path) })
	}
	slices.SortStableFunc(files, func(a, b Summary) int { return cmp.Compare(a.Size, b.Size) })
	for excess > 0 && len(files) > 0 {
		at := nextToDelete(files, excess, limit/largeShare)
		file := files[at]
		files, excess = slices.Delete(files, at, at+1), excess-file.Size
		if file.Path == newest || own != nil && file.Path == own[len(own)-2] {
			if own == nil {
				result.spared = &file
			}
		} else if removeUnlessNoted(file.Path) {
			result.deleted = append(result.deleted, file)
		}
	}
	return result
}

// prunable returns the finished automatic recordings that are not marked to be kept.
func prunable(files []Summary) (found []Summary) {
	for _, file := range files {
		if _, err := os.Stat(file.Path + keepSuffix); err != nil && file.inspect() && file.automatic && !file.Live {
			found = append(found, file)
		}
	}
	return found
}

// nextToDelete picks among files in rising order of size: the oldest that frees enough, or else the largest.
// While there is a large file it picks no smaller one.
func nextToDelete(files []Summary, excess, large int64) int {
	pick := len(files) - 1
	if files[pick].Size > large {
		excess = max(excess, large+1)
	}
	for at := pick - 1; at >= 0 && files[at].Size >= excess; at-- {
		if files[at].Modified.Before(files[pick].Modified) {
			pick = at
		}
	}
	return pick
}

func totalSize(files []Summary) (total int64) {
	for _, file := range files {
		total += file.Size
	}
	return total
}

// removeUnlessNoted reports whether it deleted a recording. One that has a note is marked to be kept.
func removeUnlessNoted(path string) bool {
	noted, err := hasNotes(path)
	if noted {
		_ = os.WriteFile(path+keepSuffix, nil, 0o600)
	}
	return !noted && err == nil && os.Remove(path) == nil
}

func hasNotes(path string) (bool, error) {
	l, err := Open(path)
	if err != nil {
		return false, err
	}
	defer l.Close()
	noted := false
	err = l.Read(context.Background(), false, func(frame protocol.Frame) {
		noted = noted || frame.Channel == protocol.Meta && protocol.IsRemark(protocol.JSON(frame.Data).Get("type").Text())
	})
	return noted, err
}
