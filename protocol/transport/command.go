package transport

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// hostVariables are those that the strictest MCP hosts pass on to a server.
func hostVariables() []string {
	if runtime.GOOS == "windows" {
		return []string{
			"APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PATHEXT", "PROCESSOR_ARCHITECTURE",
			"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE",
		}
	}
	return []string{"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"}
}

// environment returns the server's variables; of two with one name, the later counts.
func (s Stdio) environment(dir string) []string {
	unset := func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(s.Unset, func(other string) bool { return sameVariable(name, other) })
	}
	if !s.CleanEnv {
		return slices.Concat(slices.DeleteFunc(os.Environ(), unset), []string{"PWD=" + dir}, s.Env)
	}
	env := []string{}
	for _, name := range hostVariables() {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return append(slices.DeleteFunc(env, unset), s.Env...)
}

func sameVariable(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

func searchPath(env []string) string {
	for _, pair := range slices.Backward(env) {
		name, value, _ := strings.Cut(pair, "=")
		if sameVariable(name, "PATH") {
			return value
		}
	}
	return ""
}

func checkDir(dir string) error {
	const hint = "Check --cwd, or the cwd of the server's entry."
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &Failure{Reason: "the working directory " + dir + " does not exist", Hint: hint}
	case err == nil && !info.IsDir():
		return &Failure{Reason: "the working directory " + dir + " is not a directory", Hint: hint}
	case err == nil:
		_, err = os.Stat(dir + string(filepath.Separator) + ".")
	}
	if err != nil {
		return &Failure{Reason: fmt.Sprintf("cannot enter the working directory %s: %v", dir, rootCause(err)), Hint: hint}
	}
	return nil
}

// findProgram resolves name as a shell would that had the server's PATH and directory.
func findProgram(name, dir, path string) (string, error) {
	folders := filepath.SplitList(path)
	bare := filepath.Base(name) == name
	if !bare {
		folders = []string{""}
	}
	var unusable error
	for _, folder := range folders {
		candidate := filepath.Join(folder, name)
		if !filepath.IsAbs(candidate) {
			candidate = filepath.Join(dir, candidate)
		}
		found, err := exec.LookPath(candidate)
		if err == nil {
			return found, nil
		}
		info, err := os.Stat(candidate)
		switch {
		case err != nil || unusable != nil:
		case !info.IsDir():
			unusable = &Failure{Reason: candidate + " is not executable", Hint: interpreterHint(candidate, "Run chmod +x on it")}
		case !bare:
			unusable = &Failure{Reason: candidate + " is a directory, not a program", Hint: "Name the program that starts the server."}
		}
	}
	if unusable != nil {
		return "", unusable
	}
	return "", &Failure{Reason: "command not found: " + name, Hint: notFoundHint(name, dir, path, bare)}
}

func notFoundHint(name, dir, path string, bare bool) string {
	first, _, spaced := strings.Cut(name, " ")
	if variable, _, assigns := strings.Cut(first, "="); assigns && filepath.Base(variable) == variable {
		return "No shell reads the command. Set a variable with -e " + variable + "=VALUE."
	}
	if strings.HasPrefix(name, "~") || strings.Contains(first, "$") {
		return "No shell reads the command, so ~ and $VARIABLE are not expanded. Give the full path."
	}
	if spaced && first != "" {
		if _, err := findProgram(first, dir, path); err == nil || filepath.Base(first) == first {
			return "The whole command line was given as one argument. Give the program and each argument separately, without quotes around them all."
		}
	}
	if !bare {
		if filepath.IsAbs(name) {
			return "Check the path, and that the server has been built."
		}
		return "A relative path starts from the server's working directory, " + dir + "."
	}
	if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
		return interpreterHint(name, "It is in the working directory but not on PATH: write ./"+name)
	}
	return "Install it or give its full path. The server's PATH is " + path
}

func interpreterHint(file, remedy string) string {
	switch filepath.Ext(file) {
	case ".js", ".mjs", ".cjs", ".ts":
		return remedy + ", or start it with: node " + file
	case ".py":
		return remedy + ", or start it with: python3 " + file
	case ".jar":
		return "Start it with: java -jar " + file
	}
	return remedy + ", or put its interpreter before it."
}

// explainStart says why a program that exists could not be started.
func explainStart(program string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return &Failure{
			Reason: program + " is not a program that this system can run",
			Hint:   interpreterHint(program, "A binary must be built for this system, and a script must begin with #!. Fix that"),
		}
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		interpreter := interpreterOf(program)
		if strings.HasSuffix(interpreter, "\r") {
			return &Failure{
				Reason: "bad interpreter: the #! line of " + program + " ends with a carriage return",
				Hint:   "Save the script with LF line endings, not CRLF.",
			}
		}
		if interpreter != "" {
			return &Failure{
				Reason: fmt.Sprintf("bad interpreter: %s needs %s: %v", program, interpreter, rootCause(err)),
				Hint:   "Install the interpreter or correct the #! line. A virtual environment that was moved must be made again.",
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return &Failure{Reason: "bad interpreter: the loader that " + program + " needs is missing", Hint: "Build it for this system's C library."}
		}
	}
	return &Failure{Reason: fmt.Sprintf("cannot start %s: %v", program, rootCause(err))}
}

// interpreterOf returns the program that a script's #! line names.
func interpreterOf(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, 256)
	n, _ := file.Read(head)
	line, _, _ := strings.Cut(string(head[:n]), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	if !isScript {
		return ""
	}
	interpreter, _, _ := strings.Cut(strings.TrimLeft(line, " \t"), " ")
	return interpreter
}

func exitHint(code int) string {
	switch code {
	case 126:
		return "Code 126 usually means that a launcher found a program but could not run it. Its stderr says which."
	case 127:
		return "Code 127 usually means that a launcher could not find a program. Its stderr says which; check the server's PATH."
	}
	return ""
}

// batchCommandLine returns what makes cmd.exe run a .cmd or .bat file with
// exactly these arguments. cmd.exe has quoting rules of its own, under which the
// usual ones would let an argument run a command.
func batchCommandLine(script string, args []string) (string, error) {
	words := make([]string, 0, 1+len(args))
	for _, arg := range append([]string{script}, args...) {
		if strings.ContainsAny(arg, "\r\n") {
			return "", &Failure{Reason: "an argument of " + script + " holds a line break, which cmd.exe cannot pass on"}
		}
		// Backslashes count double before a quote, and a quote is written twice.
		pieces := strings.Split(arg, `"`)
		for i, piece := range pieces {
			pieces[i] += piece[len(strings.TrimRight(piece, `\`)):]
		}
		// An empty slice of %cd% after each percent sign keeps it from opening a variable.
		words = append(words, `"`+strings.ReplaceAll(strings.Join(pieces, `""`), "%", "%%cd:~,%")+`"`)
	}
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}
