// Command opm loads the file-based catalog at a path as opm does, and prints
// the head of each channel. It is the peer of the command load.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: opm FILE|FOLDER")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(path string) error {
	config, err := load(path)
	if err != nil {
		return err
	}
	packages, err := declcfg.ConvertToModel(*config)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	for _, p := range packages {
		for _, channel := range p.Channels {
			head, err := channel.Head()
			if err != nil {
				return err
			}
			fmt.Fprintln(out, p.Name, channel.Name, head.Name)
		}
	}
	return out.Flush()
}

func load(path string) (*declcfg.DeclarativeConfig, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return declcfg.LoadFS(context.Background(), os.DirFS(path))
	}
	return declcfg.LoadFile(os.DirFS(filepath.Dir(path)), filepath.Base(path))
}
