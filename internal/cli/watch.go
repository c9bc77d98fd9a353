package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mcploupe/session/client"
	"mcploupe/session/watch"
)

func (a *app) addWatchFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&a.flags.watch, "watch", nil, "restart the server and rerun the pinned calls when files at or below `PATH` change")
	cmd.Flags().StringVar(&a.flags.build, "build", "", "with --watch, run this shell `COMMAND` before each start")
}

// watchLoop returns the loop that the flags ask for, or nil.
func (a *app) watchLoop(c *client.Client) (*watch.Loop, error) {
	if len(a.flags.watch) == 0 {
		if a.flags.build != "" {
			return nil, errors.New("--build runs when watched files change: add --watch PATH")
		}
		return nil, nil
	}
	loop, err := watch.New(c, watch.Options{
		Paths: a.flags.watch, Build: a.flags.build, Skip: []string{a.folders.State, c.Session().Log.Status().Path},
	})
	if err != nil {
		return nil, fmt.Errorf("--watch: %w", err)
	}
	return loop, nil
}
