package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// usage is what one process, without its children, has used so far.
type usage struct {
	peak    int64 // resident bytes
	cpu     time.Duration
	wakeUps int64
}

func usageOf(process *os.Process) (usage, error) {
	dir := fmt.Sprint("/proc/", process.Pid)
	stat, err := os.ReadFile(dir + "/stat")
	if err != nil {
		return usage{}, err
	}
	// See proc_pid_stat(5): after the name come utime and stime, at 11 and 12, in hundredths of a second.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var u usage
	for _, field := range fields[11:13] {
		ticks, err := strconv.Atoi(field)
		if err != nil {
			return usage{}, err
		}
		u.cpu += time.Duration(ticks) * 10 * time.Millisecond
	}
	kilobytes, err := statusNumber(dir+"/status", "VmHWM")
	if err != nil {
		return usage{}, err
	}
	u.peak = kilobytes << 10
	threads, err := filepath.Glob(dir + "/task/*/status")
	for _, thread := range threads {
		switches, _ := statusNumber(thread, "voluntary_ctxt_switches") // the thread may have ended
		u.wakeUps += switches
	}
	return u, err
}

// uncache drops a program from the page cache, so that it is read from disk as an installed one is.
// A file that was just written is cached in larger pieces, and each process then maps up to 10 MB more of it.
func uncache(path string) error {
	output, err := exec.Command("dd", "of="+path, "oflag=nocache", "conv=notrunc,fdatasync", "count=0").CombinedOutput()
	if err != nil {
		return fmt.Errorf("dropping %s from the page cache: %w\n%s", path, err, output)
	}
	return nil
}

// machine says what the figures were measured on.
func machine() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // some processors give no name
	_, name, _ := strings.Cut(string(info), "model name\t: ")
	name, _, _ = strings.Cut(name, "\n")
	memory, _ := statusNumber("/proc/meminfo", "MemAvailable")
	return fmt.Sprintf("Measured on %d cores (%s), %d GB of free memory, %s/%s, %s.",
		runtime.NumCPU(), cmp.Or(name, "unnamed"), memory>>20, runtime.GOOS, runtime.GOARCH, runtime.Version())
}

func statusNumber(path, name string) (n int64, err error) {
	status, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	if _, err := fmt.Sscan(rest, &n); err != nil {
		return 0, fmt.Errorf("%s in %s: %w", name, path, err)
	}
	return n, nil
}
