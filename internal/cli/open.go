package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/recordings/importer"
	"mcploupe/session"
	"mcploupe/session/lint"
)

func openCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "open [flags] [FILE]",
		Short: "Open a recording in the inspector; the newest by default",
		Example: `  mcploupe open
  mcploupe open bug-report.jsonl`,
		Args:              atMost(1),
		ValidArgsFunction: a.completeRecordings,
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := a.recordingPath(args)
			if err != nil {
				return err
			}
			return a.inspect(cmd, recording(path))
		},
	}
	a.flags.addScreenFlags(cmd)
	return cmd
}

// recordingPath returns the file that the first argument names, here or among the
// automatic recordings. With no argument it is the newest of those.
func (a *app) recordingPath(args []string) (string, error) {
	if len(args) == 0 {
		return recordings.Newest(a.launcher.Folders.Recordings())
	}
	if automatic := filepath.Join(a.launcher.Folders.Recordings(), args[0]); !isFile(args[0]) && isFile(automatic) {
		return automatic, nil
	}
	return args[0], nil
}

// openSession opens a recording, whose state is empty until it is folded.
func openSession(path string) (*session.Session, error) {
	log, err := importer.Open(path)
	if err != nil {
		return nil, err
	}
	return session.Open(log, lint.New()), nil
}

// openWithoutLint opens the recording that the arguments name, for a command that has no use for findings.
// It warns of frames that are missing.
func (a *app) openWithoutLint(args []string) (*session.Session, error) {
	path, err := a.recordingPath(args)
	if err != nil {
		return nil, err
	}
	log, err := importer.Open(path)
	if err != nil {
		return nil, err
	}
	recorded := session.Open(log, nil)
	recorded.Observe(func(update *session.Update) { a.warnOfGap(update.Event) })
	return recorded, nil
}

// warnOfGap tells of the first few gaps only, since a host's log may have one for each message.
func (a *app) warnOfGap(event protocol.Event) {
	const mostTold = 10
	gap, isGap := event.(protocol.Gap)
	if !isGap || gap.Omitted {
		return
	}
	a.gaps++
	if a.gaps <= mostTold {
		a.Warn("%s", gap.Summary())
	} else if a.gaps == mostTold+1 {
		a.Warn("the log has more gaps, which 'mcploupe log' lists")
	}
}
