package check

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/printable"
)

// SARIFOptions configure [Report.SARIF]. The zero value uses paths as the findings have them.
type SARIFOptions struct {
	// Root is the top folder of the repository. Files inside it get paths that are
	// relative to it, which a pull request needs in order to show a finding.
	Root string
	// Version is that of the program that ran the check.
	Version string
}

// The parts of SARIF 2.1.0 that a report needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version,omitempty"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               entity.DefectKind `json:"id"`
		ShortDescription sarifText         `json:"shortDescription"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
	}
	sarifResult struct {
		RuleID    entity.DefectKind `json:"ruleId,omitempty"`
		Level     Severity          `json:"level"`
		Message   sarifText         `json:"message"`
		Locations []sarifLocation   `json:"locations,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical sarifFile   `json:"physicalLocation,omitzero"`
		Logical  []sarifName `json:"logicalLocations"`
	}
	sarifFile struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	}
	sarifName struct {
		Name string `json:"fullyQualifiedName"`
	}
)

// sarifEscaper keeps text from being read as a link or a placeholder.
var sarifEscaper = strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

// SARIF returns the report in SARIF 2.1.0, which code hosts show in a pull request.
func (r *Report) SARIF(options SARIFOptions) string {
	run := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{{Successful: len(r.Unreadable) == 0}}}
	run.Tool.Driver = sarifDriver{Name: "opsolve", Version: options.Version}
	for _, kind := range Kinds() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{kind, sarifText{summaries[kind]}})
	}
	for _, key := range r.Unreadable {
		run.Invocations[0].Notifications = append(run.Invocations[0].Notifications, sarifResult{Level: Error, Message: sarifText{sarifEscaper.Replace(unreadableNote(key))}})
	}
	for _, f := range r.Findings {
		names := slices.DeleteFunc([]string{f.Catalog.String(), f.Package, f.Channel, f.Bundle}, func(name string) bool { return name == "" })
		location := sarifLocation{Logical: []sarifName{{strings.Join(names, "/")}}}
		if f.File != "" && !strings.Contains(f.File, "://") { // a file inside an image is not in the repository
			location.Physical.Artifact.URI, location.Physical.Region.StartLine = fileURI(f.File, options.Root), cmp.Or(f.Line, 1)
		}
		message := sarifText{sarifEscaper.Replace(f.heading() + Findings{f}.where() + ": " + f.Message)}
		run.Results = append(run.Results, sarifResult{RuleID: f.Kind, Level: f.Severity, Message: message, Locations: []sarifLocation{location}})
	}
	log := sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
	text, _ := json.MarshalIndent(log, "", "  ") // strings and numbers always encode
	return printable.JSON(string(text)) + "\n"
}

// fileURI returns a reference to a file that is relative to root if the file is inside root.
func fileURI(file, root string) string {
	file = filepath.Clean(file)
	absolute, fileErr := filepath.Abs(file)
	if absoluteRoot, err := filepath.Abs(root); root != "" && cmp.Or(err, fileErr) == nil {
		file = absolute
		if relative, err := filepath.Rel(absoluteRoot, absolute); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	uri := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
