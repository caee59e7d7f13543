package testcontainers

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/moby/moby/client"

	"mqbench/backends"
)

// A node's volume, and the folders on it.
const (
	volumeDir  = "/mqbench"
	configDir  = "config"
	dataDir    = "data"
	scratchDir = "tmp"
)

// account is the user that runs a broker.
type account struct{ uid, gid int }

// brokerAccount is the current user if the engine shares this machine, so that the broker's
// processes and files can be measured from outside. Root's brokers run as nobody.
func brokerAccount(sameMachine bool) account {
	if sameMachine && os.Getuid() > 0 {
		return account{os.Getuid(), os.Getgid()}
	}
	const nobody = 65534
	return account{nobody, nobody}
}

func (a account) String() string { return fmt.Sprintf("%d:%d", a.uid, a.gid) }

// nameAccount gives the user a name in one container, for some brokers insist on one.
func (e *Engine) nameAccount(ctx context.Context, id string, user account) error {
	passwd := fmt.Sprintf("root:x:0:0::/root:/bin/sh\n%s:x:%s::%s:/bin/sh\n", backends.User, user, path.Join(volumeDir, dataDir))
	return e.copyInto(ctx, id, "/etc", account{}, 0o644, nil, map[string]string{"passwd": passwd})
}

// furnish makes the user's folders on a node's volume, and writes the recipe's files.
func (e *Engine) furnish(ctx context.Context, id string, user account, config map[string]string) error {
	folders, files := []string{configDir, dataDir, scratchDir}, map[string]string{}
	for name, content := range config {
		name = path.Join(configDir, name)
		files[name] = content
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return e.copyInto(ctx, id, volumeDir, user, 0o600, slices.Compact(folders), files)
}

func (e *Engine) copyInto(ctx context.Context, id, dir string, owner account, mode int64, folders []string, files map[string]string) error {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	var errs []error
	add := func(kind byte, name string, mode int64, content string) {
		errs = append(errs, writer.WriteHeader(&tar.Header{
			Typeflag: kind, Name: name, Mode: mode, Size: int64(len(content)),
			Uid: owner.uid, Gid: owner.gid, ModTime: time.Now(),
		}))
		_, err := writer.Write([]byte(content))
		errs = append(errs, err)
	}
	for _, folder := range folders {
		add(tar.TypeDir, folder+"/", 0o700, "")
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		add(tar.TypeReg, name, mode, files[name])
	}
	if err := errors.Join(append(errs, writer.Close())...); err != nil {
		return err
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	_, err := e.api.CopyToContainer(ctx, id, client.CopyToContainerOptions{DestinationPath: dir, Content: &archive})
	return err
}
