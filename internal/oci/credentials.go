package oci

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// credentials are what was found for one repository. The zero value is anonymous.
type credentials struct {
	config authn.AuthConfig
	origin string // the file or helper that gave config; empty if none did
	// failedHelper is a credential helper that could not be run. A public image
	// needs no credentials, so this is reported only if access is denied.
	failedHelper string
	givenFile    string // the only file that was searched, if the user named one
}

func (c credentials) authenticator() authn.Authenticator {
	if c.origin == "" {
		return authn.Anonymous
	}
	return authn.FromConfig(c.config)
}

// advice tells a user whom the registry has refused what to look at.
func (c credentials) advice(host string) string {
	switch {
	case strings.HasSuffix(c.config.Password, "\n"):
		return "the password from " + c.origin + ` ends with a line break: encode it with "echo -n", not "echo"`
	case c.origin != "":
		return "check the credentials from " + c.origin
	case c.failedHelper != "":
		return fmt.Sprintf("no credentials were sent, because the helper %.100q failed", c.failedHelper)
	case c.givenFile != "":
		return fmt.Sprintf(`no credentials were found for %s under "auths" in %s`, host, c.givenFile)
	}
	return "no credentials were found for " + host + ", so log in with podman or docker"
}

// findCredentials returns the first credentials for repo in authFile or, if
// that is empty, in the files of podman and docker. go-containerregistry's own
// keychain reads only one of those files, and does not match namespaces.
func findCredentials(ctx context.Context, repo name.Repository, authFile string) (found credentials, err error) {
	found.givenFile = authFile
	paths := []string{authFile}
	if authFile == "" {
		paths = defaultAuthFiles()
	}
	for _, path := range paths {
		file, err := readAuthFile(path)
		if authFile == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
			continue
		} else if err != nil {
			return credentials{}, err
		}

		if helper := file.helperFor(repo.RegistryStr()); helper != "" {
			config, err := runHelper(ctx, helper, repo.RegistryStr())
			if err != nil {
				found.failedHelper = helper
			} else if config != (authn.AuthConfig{}) {
				return credentials{config: config, origin: helper}, nil
			}
		}
		config, err := file.entryFor(repo)
		if err != nil {
			return credentials{}, fmt.Errorf("credentials file %s: %w", path, err)
		} else if config != (authn.AuthConfig{}) {
			return credentials{config: config, origin: path}, nil
		}
	}
	return found, nil
}

// defaultAuthFiles returns the files that podman searches, in its order.
func defaultAuthFiles() []string {
	under := func(variable, name string) string {
		if folder := os.Getenv(variable); folder != "" {
			return filepath.Join(folder, name)
		}
		return ""
	}
	return slices.DeleteFunc([]string{
		os.Getenv("REGISTRY_AUTH_FILE"),
		cmp.Or(under("XDG_RUNTIME_DIR", "containers/auth.json"), fmt.Sprintf("/run/containers/%d/auth.json", os.Getuid())),
		cmp.Or(under("XDG_CONFIG_HOME", "containers/auth.json"), inHome(".config/containers/auth.json")),
		cmp.Or(under("DOCKER_CONFIG", "config.json"), inHome(".docker/config.json")),
		inHome(legacyAuthFile),
	}, func(path string) bool { return path == "" })
}

// legacyAuthFile holds only what later files have under "auths".
const legacyAuthFile = ".dockercfg"

// inHome returns a path in the user's home folder, or "" if there is no such folder.
func inHome(name string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, name)
}

// readText returns a file's content in UTF-8, without a byte order mark.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

type authFile struct {
	Auths       map[string]json.RawMessage `json:"auths"` // decoded late, so that a bad entry affects only its own registry
	CredHelpers map[string]string          `json:"credHelpers"`
	CredsStore  string                     `json:"credsStore"`
	Kind        string                     `json:"kind"` // set if the file is a Kubernetes object instead
}

func readAuthFile(path string) (file authFile, err error) {
	data, err := readText(path)
	switch {
	case err != nil:
		return file, fmt.Errorf("credentials file: %w", err)
	case strings.TrimSpace(string(data)) == "":
	case filepath.Base(path) == legacyAuthFile:
		err = json.Unmarshal(data, &file.Auths)
	default:
		err = json.Unmarshal(data, &file)
	}

	// The text of err may quote part of a secret, so only its position is shown.
	const wrongForm = `credentials file %s is not JSON of the form {"auths": {...}}`
	switch syntax, isSyntax := errors.AsType[*json.SyntaxError](err); {
	case isSyntax:
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return file, fmt.Errorf(wrongForm+": the syntax breaks at line %d", path, line)
	case err != nil:
		return file, fmt.Errorf(wrongForm, path)
	case file.Kind == "Secret":
		return file, fmt.Errorf(`credentials file %s is a whole Secret: give its decoded .dockerconfigjson, which "oc extract" writes`, path)
	}
	return file, nil
}

// entryFor returns the most specific entry for repo: that of HOST/TEAM/CATALOG,
// or else HOST/TEAM, or else HOST.
func (f authFile) entryFor(repo name.Repository) (authn.AuthConfig, error) {
	keys := slices.Sorted(maps.Keys(f.Auths))
	for scope := repo.Name(); scope != "."; scope = path.Dir(scope) {
		for _, key := range keys {
			if scopeOf(key) != scope {
				continue
			}
			var config authn.AuthConfig
			if json.Unmarshal(f.Auths[key], &config) != nil {
				return authn.AuthConfig{}, fmt.Errorf(`the "auth" for %s is not USER:PASSWORD in base64`, scope)
			}
			// docker leaves an empty entry when a helper has the secret.
			if config.Username+config.Password+config.IdentityToken+config.RegistryToken != "" {
				return config, nil
			}
		}
	}
	return authn.AuthConfig{}, nil
}

// scopeOf returns the host or repository prefix that a key stands for. docker
// writes some keys as URLs, such as "https://index.docker.io/v1/", whose path means nothing.
func scopeOf(key string) string {
	_, afterScheme, isURL := strings.Cut(key, "://")
	if isURL {
		key, _, _ = strings.Cut(afterScheme, "/")
	}
	host, namespace, _ := strings.Cut(key, "/")
	if host == "docker.io" || host == "registry-1.docker.io" {
		host = name.DefaultRegistry
	}
	return path.Join(host, namespace)
}

// helperFor returns the program that holds the credentials of host, or "".
func (f authFile) helperFor(host string) string {
	helper := f.CredsStore
	for _, key := range slices.Sorted(maps.Keys(f.CredHelpers)) {
		if scopeOf(key) == host {
			helper = f.CredHelpers[key]
		}
	}
	if helper == "" {
		return ""
	}
	return "docker-credential-" + helper
}

// runHelper asks a credential helper about host. The result is zero if it has nothing for host.
func runHelper(ctx context.Context, helper, host string) (authn.AuthConfig, error) {
	if host == name.DefaultRegistry {
		host = authn.DefaultAuthKey
	}
	command := exec.CommandContext(ctx, helper, "get")
	command.Stdin, command.WaitDelay = strings.NewReader(host), time.Second
	output, err := command.Output()
	if err != nil && strings.Contains(string(output), "credentials not found") {
		return authn.AuthConfig{}, nil
	}
	var answer struct{ Username, Secret string }
	if err := cmp.Or(err, json.Unmarshal(output, &answer)); err != nil {
		return authn.AuthConfig{}, err
	}
	if answer.Username == "<token>" {
		return authn.AuthConfig{IdentityToken: answer.Secret}, nil
	}
	return authn.AuthConfig{Username: answer.Username, Password: answer.Secret}, nil
}
