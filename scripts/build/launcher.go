// The self-extracting kolk for Windows, which does what header.sh does elsewhere.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"
)

const (
	hash         = "@HASH@"
	files        = "@FILES@"
	setAside     = "@SET_ASIDE@"
	runArguments = "@RUN_ARGUMENTS@"
)

//go:embed payload.tar.gz
var payload []byte

func main() {
	self, err := os.Executable()
	check(err, "cannot find its own file")
	root := cacheFolder()
	folder := filepath.Join(root, hash)
	if !isWhole(folder) {
		check(unpack(root), "cannot unpack into "+root+". Free space there, or set XDG_CACHE_HOME to a folder of your own")
	}
	arguments := append(strings.Fields(runArguments), "--preload", filepath.Join(folder, "preload.js"), filepath.Join(folder, "app", "main.js"))
	deno := exec.Command(filepath.Join(folder, "deno.exe"), append(arguments, os.Args[1:]...)...)
	deno.Stdin, deno.Stdout, deno.Stderr, deno.Env = os.Stdin, os.Stdout, os.Stderr, environment(self, folder)
	// Ctrl+C reaches Deno too, which decides whether to exit.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	check(deno.Start(), "cannot start")
	endWithLauncher(deno.Process.Pid)
	deno.Wait()
	if _, err := os.Stat(self); errors.Is(err, os.ErrNotExist) {
		// kolk has uninstalled itself, but could not delete the Deno that it ran on.
		os.RemoveAll(folder)
		os.Remove(root)
	}
	os.Exit(deno.ProcessState.ExitCode())
}

func check(err error, problem string) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "kolk: %s (%v).\n", problem, err)
		os.Exit(1)
	}
}

// A relative folder would let the project in the working directory supply the program.
func cacheFolder() string {
	for _, place := range [][2]string{{"XDG_CACHE_HOME", ""}, {"HOME", ".cache"}, {"USERPROFILE", ".cache"}} {
		if base := os.Getenv(place[0]); filepath.IsAbs(base) {
			return filepath.Join(base, place[1], "kolk")
		}
	}
	check(errors.New("USERPROFILE is not set"), "has no cache folder. Set XDG_CACHE_HOME to a folder of your own")
	return ""
}

func isWhole(folder string) bool {
	for _, name := range strings.Fields(files) {
		if info, err := os.Stat(filepath.Join(folder, name)); err != nil || info.Size() == 0 {
			return false
		}
	}
	return true
}

func unpack(root string) error {
	stage := filepath.Join(root, fmt.Sprintf(".unpacking.%06d", os.Getpid()%1_000_000))
	defer os.RemoveAll(stage)
	if err := extract(stage); err != nil {
		return err
	}
	folder := filepath.Join(root, hash)
	if !isWhole(folder) {
		os.Rename(folder, filepath.Join(stage, "damaged"))
	}
	// The rename fails if another run has won.
	if err := os.Rename(filepath.Join(stage, hash), folder); !isWhole(folder) {
		return errors.Join(errors.New("files are missing"), err)
	}
	return nil
}

func extract(stage string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(payload))
	if err != nil {
		return err
	}
	archive := tar.NewReader(unzipped)
	for {
		entry, err := archive.Next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		path := filepath.Join(stage, entry.Name)
		if entry.FileInfo().IsDir() {
			err = os.MkdirAll(path, 0o755)
		} else if content, readErr := io.ReadAll(archive); readErr != nil {
			err = readErr
		} else {
			err = errors.Join(os.WriteFile(path, content, 0o755), os.Chtimes(path, entry.ModTime, entry.ModTime))
		}
		if err != nil {
			return err
		}
	}
}

func environment(self, folder string) []string {
	for _, name := range strings.Fields(setAside) {
		if value, isSet := os.LookupEnv(name); isSet {
			os.Setenv("KOLK_OUTER_"+name, value)
			os.Unsetenv(name)
		}
	}
	return append(os.Environ(), "KOLK_EXECUTABLE="+self, "KOLK_SET_ASIDE="+setAside,
		"DENO_DIR="+filepath.Join(folder, "cache"), "DENO_NO_UPDATE_CHECK=1", "DENO_DISABLE_NODE_SHIM=1")
}

// Puts Deno into a job that ends with this process. Deno's own children are left to kolk.
func endWithLauncher(pid int) {
	const killOnClose, silentBreakaway, extendedLimits, setQuota = 0x2000, 0x1000, 9, 0x100
	kernel := syscall.NewLazyDLL("kernel32.dll")
	job, _, _ := kernel.NewProc("CreateJobObjectW").Call(0, 0)
	// This is JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose third word holds the flags.
	limits := [18]uint64{2: killOnClose | silentBreakaway}
	kernel.NewProc("SetInformationJobObject").Call(job, extendedLimits, uintptr(unsafe.Pointer(&limits)), unsafe.Sizeof(limits))
	process, _ := syscall.OpenProcess(setQuota|syscall.PROCESS_TERMINATE, false, uint32(pid))
	kernel.NewProc("AssignProcessToJobObject").Call(job, uintptr(process))
}
