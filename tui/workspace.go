package tui

import (
	"context"
	"errors"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/branches"
	"mcploupe/views/breakpoints"
	"mcploupe/views/pane"
	"mcploupe/views/questions"
	"mcploupe/views/relaunch"
	"mcploupe/views/signin"
	"mcploupe/views/tasks"
	"mcploupe/views/watch"
)

// workspace is one source on screen, with its panes.
type workspace struct {
	*pane.Workspace
	// then is the workspace of the panes that can be rewound: the same, but for its State.
	then *pane.Workspace
	name string
	// launch is nil unless the server is ours to start.
	launch *relaunch.Launch
	// leave ends the server and closes the session. It waits, so never call it on the UI loop.
	leave func()
	// jobs are those that write to the session.
	jobs sync.WaitGroup

	questions   *questions.Asker
	breakpoints *breakpoints.Controller
	saves       *watch.Panel
	bell        *tasks.Bell

	panes []pane.Pane
	strip pane.Pane
	tab   int
	// refreshed is the newest frame that the panes in view have been told of.
	refreshed protocol.Seq
	// resume is the tab to go back to once a failed start has been mended, or noTab.
	resume int
	// visitedFrom is the tab of the step or branch from which Traffic was reached, or noTab.
	visitedFrom int
	// awaited is an item to show as soon as it is listed.
	awaited *pane.ShowItem
	// connecting counts the attempts under way.
	connecting int
	// announced is the last connection whose end was announced.
	announced *session.Connection
	// toldPruned and toldFlood mean that those losses have been announced.
	toldPruned, toldFlood bool
	// indexing is true while a recording is being read; readProblem is why that stopped short.
	indexing    bool
	readProblem error
	pace        pace
}

// newWorkspace starts on a source at once. The command reports how that went, and must be run.
func newWorkspace(ctx context.Context, theme *views.Theme, source Source, reports Reports) (*workspace, tea.Cmd) {
	ctx, cancel := context.WithCancel(ctx)
	w := &workspace{name: source.Name, launch: source.Launch, resume: noTab, visitedFrom: noTab, awaited: source.Show, Workspace: &pane.Workspace{
		Context: ctx, Theme: theme, Session: source.Session, State: source.Session.State(),
		Client: source.Client, Secrets: source.Secrets, Memory: source.Memory, Target: source.Target, Watch: source.Watch,
		Scenarios: source.Scenarios, Branches: source.Branches,
	}}
	w.leave = sync.OnceFunc(func() {
		if source.Client != nil {
			source.Client.Close()
		}
		cancel()
		w.jobs.Wait()
		// A failure to write has been in the header since it happened.
		_ = source.Session.Close()
		if source.Release != nil {
			source.Release()
		}
	})

	w.questions = questions.New(w.Workspace, source.Questions)
	w.breakpoints = breakpoints.New(w.Workspace, source.Breakpoints)
	w.bell = tasks.NewBell(w.Workspace)
	var started, signingIn tea.Cmd
	if source.SignIn.Authorizer != nil {
		account := signin.New(w.Workspace, source.SignIn)
		w.Account, signingIn = account, account.Await()
	}
	if source.Play {
		w.tab = tabNamed(scenarioTab)
	}
	switch {
	case source.Watch != nil && source.Watch.Builds():
	case source.Play:
		started = w.playScenario()
	case source.Client != nil:
		started = w.connect()
	case !source.Session.Live():
		w.tab, started = tabNamed(trafficTab), w.fold()
	}
	w.Session.Read(func(*session.State) {
		w.then = new(*w.Workspace)
		for i, tab := range tabs() {
			w.panes = append(w.panes, tab.open(w.seenBy(i)))
		}
		w.strip = w.traffic().Strip()
		w.branches().Options = branches.Options{Rules: source.Questions.Rules, Version: reports.Version, StartJob: w.startJob}
	})
	return w, tea.Batch(started, signingIn, w.questions.Listen(), w.breakpoints.Listen(), w.scenario().Listen(), w.branches().Listen(), w.startWatching(), w.awaitChange())
}

func (w *workspace) pane() pane.Pane { return w.panes[w.tab] }

// show brings a tab into view.
func (w *workspace) show(tab int) tea.Cmd {
	w.tab, w.resume, w.visitedFrom = tab, noTab, noTab
	if tab == tabNamed(trafficTab) {
		return w.pane().Refresh()
	}
	return tea.Batch(w.pane().Refresh(), w.strip.Refresh())
}

// connect starts or restarts the server. A failure brings the Server pane into view.
func (w *workspace) connect() tea.Cmd {
	w.connecting++
	return w.startJob(func() error { return w.Client.Connect(w.Context) }, func(err error) tea.Cmd {
		w.connecting--
		server := tabNamed(serverTab)
		switch {
		case w.connecting > 0 || errors.Is(err, context.Canceled):
			return nil
		case err == nil && w.resume != noTab:
			return w.show(w.resume)
		case err == nil:
			return nil
		}
		w.announced = w.State.Current()
		if w.tab == server {
			return nil
		}
		from := w.tab
		shown := w.show(server)
		w.resume = from
		return shown
	})
}

// startWatching runs the edit loop, if there is one.
func (w *workspace) startWatching() tea.Cmd {
	if w.saves = watch.New(w.Workspace, w.Watch); w.Watch == nil {
		return nil
	}
	ended := w.startJob(func() error { return w.Watch.Run(w.Context) }, func(error) tea.Cmd { return nil })
	return tea.Batch(ended, w.saves.Listen())
}

func (w *workspace) fold() tea.Cmd {
	w.indexing = true
	following := w.Session.Log.Live()
	return w.startJob(func() error { return w.Session.Fold(w.Context, following) }, func(err error) tea.Cmd {
		w.indexing = false
		switch {
		case w.Context.Err() != nil:
			return nil
		case err == nil && !following:
			return w.traffic().ShowFirstProblem()
		case err == nil:
			return nil
		}
		w.readProblem = err
		return views.Warn("The rest of the recording cannot be read: " + err.Error())
	})
}

// startJob is views.Async for work that starts at once, and that leaving waits for.
func (w *workspace) startJob(work func() error, done func(error) tea.Cmd) tea.Cmd {
	ended := make(chan func() error, 1)
	w.jobs.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				report := session.DescribePanic(cause)
				ended <- func() error { panic(report) }
			}
		}()
		err := work()
		ended <- func() error { return err }
	})
	return views.Async(func() error { return (<-ended)() }, done)
}

// announceEnd says, once, that a server which was running has ended by itself.
func (w *workspace) announceEnd() tea.Cmd {
	conn := w.State.Current()
	if w.Client == nil || w.connecting > 0 || w.saves.TellsOf(conn) || conn == nil || conn == w.announced {
		return nil
	}
	cause, _ := conn.Failure()
	if cause == "" {
		return nil
	}
	w.announced = conn
	if w.OnLoan() != "" {
		return nil // The scenario or the search says what it makes of that.
	}
	return views.Warn(w.Secrets.MaskText(cause) + ". R restarts it, and the Server pane has the details.")
}

// announceLosses says, once each, that earlier recordings were pruned and that a flood is being left out.
func (w *workspace) announceLosses() tea.Cmd {
	if pruned := w.Session.Log.Status().Pruned; pruned != "" && !w.toldPruned {
		w.toldPruned = true
		return views.Warn(strings.ToUpper(pruned[:1]) + pruned[1:] + ".")
	}
	if w.Session.LeftOut() > 0 && !w.toldFlood {
		w.toldFlood = true
		return views.Warn("The server's stderr, notifications and stray output have reached flood_limit. More of them are only counted; calls are still kept.")
	}
	return nil
}

// showAwaited brings up the item that the source was opened for, once its list has come.
func (w *workspace) showAwaited() tea.Cmd {
	item := w.awaited
	if item == nil {
		return nil
	}
	switch list := w.State.Catalog[item.Kind]; {
	case list.Find(item.Key) != nil:
		w.awaited = nil
		return views.Send(*item)
	case list == nil || list.Partial:
		return nil
	}
	w.awaited = nil
	return pane.Unlisted(*item)
}
