package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/pane"
	"mcploupe/views/picker"
	"mcploupe/views/scenario"
)

// wheelRows is how far one turn of the mouse wheel scrolls.
const wheelRows = 3

type model struct {
	ctx       context.Context
	look      themes.Options
	theme     *views.Theme
	workspace *workspace
	targets   picker.Targets
	taps      tapWatcher
	reports   Reports
	// started reports on the first workspace, which starts before the program does.
	started tea.Cmd

	dialogs     []views.Dialog
	toast       *views.Toast
	stripHidden bool
	// spinner is nil unless it is turning.
	spinner *spinner.Model
	// fault describes a panic that the user has yet to see.
	fault string

	width, height int
	places        places
	tabPlaces     []views.Rect
	// view is drawn in Update, and only for messages that can change it.
	view tea.View
	hold hold
}

// Switch is the message that leaves the source on screen for another, without quitting.
type Switch struct{ Source Source }

// left says that a workspace has been left, to clear the way for a source.
type left struct {
	old  *workspace
	next Source
}

func newModel(ctx context.Context, options Options) *model {
	theme := themes.New(options.Theme)
	m := &model{ctx: ctx, look: options.Theme, theme: &theme, targets: options.Targets, reports: options.Reports}
	m.taps = tapWatcher{options.Taps, time.Now()}
	m.view.AltScreen, m.view.MouseMode = true, tea.MouseModeCellMotion
	if options.Source.Session == nil {
		m.workspace, m.started = newWorkspace(ctx, m.theme, nothingYet(), m.reports)
		m.started = tea.Batch(m.started, m.pick(true))
	} else {
		m.workspace, m.started = newWorkspace(ctx, m.theme, options.Source, m.reports)
	}
	if len(options.Warnings) > 0 {
		m.started = tea.Batch(m.started, views.Warn(strings.Join(options.Warnings, ". ")))
	}
	return m
}

// Init implements tea.Model. The first frames do not wait for the terminal's background.
func (m *model) Init() tea.Cmd {
	if m.look.NoColour {
		return tea.Batch(m.started, m.awaitTaps())
	}
	return tea.Batch(m.started, m.awaitTaps(), tea.RequestBackgroundColor)
}

// View implements tea.Model.
func (m *model) View() tea.View { return m.view }

// Update implements tea.Model. All that widgets do, they do in here with the state locked for reading.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var started, cmd tea.Cmd
	if way, clear := msg.(left); clear {
		if way.old != m.workspace { // Another switch was quicker, so its source must be left too.
			return m, views.Send(Switch{way.next})
		}
		m.dialogs = nil
		m.workspace, started = newWorkspace(m.ctx, m.theme, way.next, m.reports)
		if way.next.SameServer && way.old.tab != tabNamed(branchesTab) {
			m.workspace.tab = way.old.tab
		}
	}
	m.workspace.Session.Read(func(*session.State) {
		defer m.survive(msg, &cmd)
		var redraw bool
		if cmd, redraw = m.route(msg); m.fault != "" {
			m.drawFault()
		} else if redraw {
			m.dialogs = slices.DeleteFunc(m.dialogs, views.Dialog.Closed)
			drawn := m.drawOrHold()
			cmd = tea.Batch(cmd, drawn, m.startSpinner())
		}
	})
	return m, tea.Batch(started, cmd)
}

// route acts on a message, and reports whether the screen may have changed.
func (m *model) route(msg tea.Msg) (cmd tea.Cmd, redraw bool) {
	w := m.workspace
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		if m.fault != "" {
			return m.leaveFault(msg), true
		}
		m.noteInput(msg)
		caughtUp := m.catchUp()
		return tea.Batch(caughtUp, m.press(msg)), true
	case tea.PasteMsg:
		m.noteInput(msg)
		return m.focused().Update(msg), true
	case tea.MouseClickMsg:
		if msg.Button != tea.MouseLeft {
			return nil, false
		}
		return m.point(views.Click{X: msg.X, Y: msg.Y}), true
	case tea.MouseWheelMsg:
		return m.turnWheel(msg)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		return m.refresh(), true
	case tea.BackgroundColorMsg:
		m.look.LightBackground = !msg.IsDark()
		return nil, m.restyle()
	case changed:
		if msg.workspace != w {
			return nil, false
		}
		return tea.Batch(m.refresh(), w.announceEnd(), w.announceLosses(), w.showAwaited(), w.questions.Refresh(), w.bell.Ring(w.tab == tabNamed(tasksTab)), w.awaitChange()), true
	case spinner.TickMsg:
		return m.turnSpinner(msg), true
	case views.Apply:
		return msg(), true
	case views.Toast:
		return m.showToast(msg), true
	case views.CopyText:
		return copyText(m.ctx, msg), false
	case views.OpenDialog:
		m.dialogs = append(m.dialogs, msg.Dialog)
		return nil, true
	case pane.ShowQuestion:
		return w.questions.Show(msg.Question), true
	case pane.SetBreakpoint:
		return w.breakpoints.Prompt(msg.Filter), true
	case pane.CallOurselves:
		return m.reconnect(msg.Call), true
	case scenario.Run:
		return tea.Batch(w.show(tabNamed(scenarioTab)), w.playScenario()), true
	case pane.VisitFrame:
		return w.visit(pane.ShowFrame(msg)), true
	case pane.TryBranches:
		return w.branches().Offer(msg), true
	case Switch:
		// Jobs of the old panes may still finish later. By then their state no longer changes, so needs no lock.
		return func() tea.Msg {
			w.leave()
			return left{w, msg.Source}
		}, false
	case left:
		return m.refresh(), true
	}
	if tab := tabTaking(msg); tab != noTab {
		shown := w.show(tab)
		return tea.Batch(shown, w.pane().Update(msg)), true
	}
	return nil, false
}

// noteInput tells the dialogs that come up by themselves what the user is doing.
func (m *model) noteInput(msg tea.Msg) {
	typing := m.focused().Typing()
	m.workspace.questions.NoteInput(msg, typing)
	m.workspace.breakpoints.Guard.NoteInput(msg, typing)
}

// refresh brings the panes in view up to date with the state.
func (m *model) refresh() tea.Cmd {
	w := m.workspace
	w.refreshed = w.State.Last()
	if !m.wantsStrip() {
		return w.pane().Refresh()
	}
	return tea.Batch(w.pane().Refresh(), w.strip.Refresh())
}

// catchUp refreshes panes that lag behind the header, so that a key pressed on seeing a new count acts on the new list.
func (m *model) catchUp() tea.Cmd {
	if w := m.workspace; w.refreshed == w.State.Last() {
		return nil
	}
	return m.refresh()
}

// restyle rebuilds the theme in place, and reports whether it differs.
func (m *model) restyle() bool {
	before := m.theme.Options
	*m.theme = themes.New(m.look)
	return m.look != before
}

func (m *model) topDialog() views.Dialog {
	for _, dialog := range slices.Backward(m.dialogs) {
		if !dialog.Closed() {
			return dialog
		}
	}
	return nil
}

// focused returns the widget that has the keyboard.
func (m *model) focused() views.Widget {
	if dialog := m.topDialog(); dialog != nil {
		return dialog
	}
	return m.workspace.pane()
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	m.toast = nil
	if key.String() == interruptKey {
		return tea.Interrupt
	}
	widget := m.focused()
	if action, found := views.ActionFor(m.actions(), key, widget.Typing()); found {
		return action.Perform()
	}
	return widget.Update(key)
}

func (m *model) turnWheel(turn tea.MouseWheelMsg) (cmd tea.Cmd, redraw bool) {
	wheel := views.Wheel{X: turn.X, Y: turn.Y, Rows: wheelRows}
	if turn.Button == tea.MouseWheelUp {
		wheel.Rows = -wheelRows
	} else if turn.Button != tea.MouseWheelDown {
		return nil, false
	}
	return m.point(wheel), true
}

// point gives a Click or Wheel to what is under it.
func (m *model) point(mouse tea.Msg) tea.Cmd {
	w := m.workspace
	if dialog := m.topDialog(); dialog != nil {
		if inside, hit := m.places.dialog.Inner().Hit(mouse); hit {
			return dialog.Update(inside)
		}
		return nil
	}
	if inside, hit := m.places.pane.Hit(mouse); hit {
		return w.pane().Update(inside)
	}
	if inside, hit := m.places.strip.Hit(mouse); hit {
		return w.strip.Update(inside)
	}
	for tab, place := range m.tabPlaces {
		if _, hit := place.Hit(mouse); hit && is[views.Click](mouse) {
			return w.show(tab)
		}
	}
	return nil
}
