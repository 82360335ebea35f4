# Installs the newest release of kolk on Windows, after checking its signature and checksum. It needs no administrator.
#
#   KOLK_RELEASE_URL   the folder that has CHECKSUMS.sig, instead of the one stamped in below
#   KOLK_INSTALL_DIR   where the program goes (default: ~\.local\bin)
#
# This is one script block, so a download that is cut off runs nothing, and the caller's variables stay as they are.
& {
  param([string] $Here)
  $ErrorActionPreference = 'Stop'
  # The progress bar makes Windows PowerShell download many times slower.
  $ProgressPreference = 'SilentlyContinue'

  # `deno task release` fills these in.
  $StampedUrl = ''
  $StampedKey = ''

  # Windows on Arm runs it too.
  $Asset = 'kolk-windows-x64.exe'

  # `exit` would close the window of someone who piped this into iex.
  function Stop-Install([string] $Reason) { throw "Cannot install kolk: $Reason" }

  function Save-Download([string] $Name, [string] $File) {
    try {
      $Stream = [IO.File]::Create($File)
      try { (New-Object Net.WebClient).OpenRead("$Url/$Name").CopyTo($Stream) } finally { $Stream.Dispose() }
    } catch {
      Stop-Install "the download of $Url/$Name failed. Check the network, that address, and that the disk has room."
    }
  }

  # Returns the signed lines. The system shell passes them to ssh-keygen, because PowerShell would re-encode them.
  function Read-SignedText([string] $Work) {
    Save-Download 'CHECKSUMS.sig' (Join-Path $Work 'download')
    $Both = [IO.File]::ReadAllText((Join-Path $Work 'download')).Replace("`r", '')
    $Text, $Signature = $Both -csplit '(?=-----BEGIN SSH SIGNATURE-----)', 2
    [IO.File]::WriteAllText((Join-Path $Work 'checksums'), $Text)
    [IO.File]::WriteAllText((Join-Path $Work 'signature'), "$Signature")
    [IO.File]::WriteAllText((Join-Path $Work 'signers'), "kolk $Key`n")
    $Check = 'ssh-keygen -Y verify -f signers -I kolk -n kolk-release -s signature <checksums >output 2>&1'
    Push-Location -LiteralPath $Work
    try { if ($env:ComSpec) { & $env:ComSpec /d /c $Check } else { sh -c $Check } } finally { Pop-Location }
    if ($LASTEXITCODE -ne 0) {
      Stop-Install "$Url/CHECKSUMS.sig does not have a valid signature by kolk's release key. Check that address, and notify its publisher."
    }
    $Text
  }

  # A program that is running can be renamed, but not overwritten.
  function Move-IntoPlace([string] $Draft, [string] $Program) {
    if (-not [IO.File]::Exists($Program)) { return [IO.File]::Move($Draft, $Program) }
    $Old = Join-Path $Folder ".kolk-old-$Id.exe"
    [IO.File]::Move($Program, $Old)
    try { [IO.File]::Move($Draft, $Program) } catch { [IO.File]::Move($Old, $Program); throw }
    Remove-Item -Force -LiteralPath $Old -ErrorAction Ignore
  }

  $Url = "$(if ($env:KOLK_RELEASE_URL) { $env:KOLK_RELEASE_URL } else { $StampedUrl })".TrimEnd('/')
  if (-not $Url) {
    Stop-Install 'this installer has no release URL. Set KOLK_RELEASE_URL to the folder that has CHECKSUMS.sig.'
  }
  if ($Url -notmatch '^(https?|file)://') { Stop-Install 'KOLK_RELEASE_URL must start with https://, http:// or file://.' }
  $Key = $StampedKey
  # In a checkout, the key is in the file beside this one.
  if (-not $Key -and $Here) { $Key = Get-Content -LiteralPath (Join-Path $Here 'release.pub') -First 1 -ErrorAction Ignore }
  if (-not $Key) { Stop-Install "this installer has no key to verify releases. Use the one at $Url/install.ps1." }
  if (-not (Get-Command ssh-keygen -ErrorAction Ignore)) {
    Stop-Install 'checking the signature needs ssh-keygen. Add "OpenSSH Client" under Settings, Optional features.'
  }

  $Folder = if ($env:KOLK_INSTALL_DIR) { $env:KOLK_INSTALL_DIR } else { [IO.Path]::Combine($HOME, '.local', 'bin') }
  $Folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Folder)
  $Id = [Guid]::NewGuid().ToString('N')
  $Draft = Join-Path $Folder ".kolk-new-$Id.exe"
  $Program = Join-Path $Folder 'kolk.exe'
  # The content is checked, because an unknown program must not be run.
  if ((Test-Path -LiteralPath $Program) -and -not ([IO.File]::Exists($Program) -and
      [IO.File]::ReadAllText($Program, [Text.Encoding]::ASCII).Contains("signature by kolk's release key"))) {
    Stop-Install "$Program is another program. Remove it, or set KOLK_INSTALL_DIR to another folder."
  }
  $Work = [IO.Directory]::CreateDirectory((Join-Path ([IO.Path]::GetTempPath()) "kolk-install-$Id")).FullName
  try {
    $Text = Read-SignedText $Work
    $Version = [regex]::Match($Text, '^kolk (\S+)').Groups[1].Value
    $Checksum = [regex]::Match($Text, "(?m)^([0-9a-f]{64})  $([regex]::Escape($Asset))$").Groups[1].Value
    if (-not $Checksum) { Stop-Install "release $Version has no build for Windows. Use WSL and install.sh." }
    try { [void][IO.Directory]::CreateDirectory($Folder) } catch {
      Stop-Install "$Folder cannot be written. Set KOLK_INSTALL_DIR to a folder of your own."
    }
    "Downloading kolk $Version for windows-x64."
    Save-Download $Asset $Draft
    if ((Get-FileHash -Algorithm SHA256 -LiteralPath $Draft).Hash -ne $Checksum) {
      Stop-Install "$Url/$Asset does not match its signed checksum. Try again; if it keeps failing, notify the publisher."
    }
    Move-IntoPlace $Draft $Program
  } finally {
    Remove-Item -Force -Recurse -LiteralPath $Work -ErrorAction Ignore
    if ([IO.File]::Exists($Draft)) { [IO.File]::Delete($Draft) }
  }

  "Installed kolk $Version as $Program."
  if (($env:PATH -split [IO.Path]::PathSeparator).TrimEnd('\') -notcontains $Folder.TrimEnd('\')) {
    "That folder is not on your PATH. Run this line, and open a new terminal:`n"
    "  [Environment]::SetEnvironmentVariable('Path', '$($Folder.Replace("'", "''"));' + [Environment]::GetEnvironmentVariable('Path', 'User'), 'User')`n"
  }
  'Start it in a project with: kolk'
} $PSScriptRoot
