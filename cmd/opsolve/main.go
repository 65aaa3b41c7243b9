// Opsolve resolves the dependencies of Kubernetes operators from files: what
// Operator Lifecycle Manager would install, or why nothing can be.
//
// Run "opsolve --help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"github.com/opsolve/opsolve/internal/printable"
)

// An exitStatus is an error that has been reported already, and only remains to be exited with.
type exitStatus int

const (
	exitOK       exitStatus = 0
	exitProblems exitStatus = 1 // something is unsatisfiable or partial, or check found an error
	exitError    exitStatus = 2 // bad usage, bad input or an unreadable catalog
)

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// A console is where a run reads and writes.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	color          bool // whether stdout may have colour
	interactive    bool // whether stderr may have progress
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(int(run(ctx, os.Args[1:], newConsole(os.Stdin, os.Stdout, os.Stderr))))
}

func newConsole(stdin, stdout, stderr *os.File) console {
	terminal := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }
	return console{
		stdin:       stdin,
		stdout:      stdout,
		stderr:      stderr,
		color:       terminal(stdout) && os.Getenv("NO_COLOR") == "",
		interactive: terminal(stderr),
	}
}

func run(ctx context.Context, args []string, c console) exitStatus {
	root := newRoot(c)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if status, reported := errors.AsType[exitStatus](err); reported || err == nil {
		return status
	}
	c.complain(err.Error())
	return exitError
}

// complain writes a line to standard error.
func (c console) complain(message string) {
	fmt.Fprintln(c.stderr, "opsolve:", printable.Line(message))
}
