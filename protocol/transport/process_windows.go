package transport

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tree is a Job Object. No process can leave it, and the system ends them all
// when its handle closes, which our own death also brings about.
type tree struct {
	job    windows.Handle
	closed sync.Once
}

func startTree(cmd *exec.Cmd) (*tree, error) {
	// It starts suspended so that it is in the job before it can start anything.
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
	}
	if extension := strings.ToLower(filepath.Ext(cmd.Path)); extension == ".cmd" || extension == ".bat" {
		system, err := windows.GetSystemDirectory()
		if err != nil {
			return nil, err
		}
		if cmd.SysProcAttr.CmdLine, err = batchCommandLine(cmd.Path, cmd.Args[1:]); err != nil {
			return nil, err
		}
		cmd.Path = filepath.Join(system, "cmd.exe")
	} else if strings.EqualFold(filepath.Base(cmd.Path), "cmd.exe") {
		cmd.SysProcAttr.CmdLine = shellCommandLine(cmd.Args[1:])
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tree{job: job}
	if err = cmd.Start(); err == nil {
		if err = t.adopt(uint32(cmd.Process.Pid)); err == nil {
			return t, nil
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.sweep()
	return nil, err
}

// adopt puts a suspended process in the job and lets it run.
func (t *tree) adopt(pid uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, pid)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// The job tracks and guards its processes by itself, and Windows has no gentler way to end them.

func (t *tree) noteGroups()      {}
func (t *tree) signal(os.Signal) { t.sweep() }
func (t *tree) terminate()       { t.sweep() }
func (t *tree) sweep()           { t.closed.Do(func() { _ = windows.CloseHandle(t.job) }) }

func endingSignal(*os.ProcessState) string { return "" }

// drain has nothing to do: the end of the job closes the pipes.
func drain(io.Writer, *os.File, []byte) {}

// writeNow writes nothing, since any write to a pipe may block here.
func writeNow(*os.File, []byte) int { return 0 }

// shellCommandLine returns the command line for cmd.exe /d /s /c LINE, and "" for other arguments.
// The usual quoting would put a backslash before each of the line's quotes, which cmd.exe keeps.
func shellCommandLine(args []string) string {
	if len(args) != 4 || !slices.Equal(args[:3], []string{"/d", "/s", "/c"}) {
		return ""
	}
	return `cmd.exe /d /s /c "` + args[3] + `"`
}
