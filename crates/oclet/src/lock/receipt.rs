//! Proves to a borrower that a token is that of a live lease, where the lock itself cannot.
//!
//! A receipt is an empty file that is named after the device's lock file and the token. The lender
//! keeps it locked for as long as the lease lasts. One that a crash left behind proves nothing.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::claim::Token;
use super::folder::Folder;

pub(super) struct Receipt {
    pub file: Arc<File>,
    path: PathBuf,
}

impl Receipt {
    pub(super) fn issue(folder: &Folder, lock_name: &str, token: Token) -> io::Result<Self> {
        let name = name(lock_name, token);
        let file = folder.open_or_make(&name)?;
        file.try_lock()?;
        Ok(Self { file: Arc::new(file), path: folder.path().join(name) })
    }

    pub(super) fn withdraw(&self) {
        let _ = self.file.unlock();
        let _ = fs::remove_file(&self.path);
    }

    /// Trying the lock turns nobody away: a receipt is locked before its token is given out.
    pub(super) fn is_valid(folder: &Folder, lock_name: &str, token: Token) -> bool {
        let Ok(Some(file)) = folder.peek(&name(lock_name, token)) else { return false };
        matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
    }
}

fn name(lock_name: &str, token: Token) -> String {
    format!("{lock_name}.{token}.lent")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_holds_only_for_its_device_and_token_while_it_is_locked() {
        let dir = tempfile::tempdir().unwrap();
        let folder = Folder::at(dir.path().into());
        let is_valid = |name, token| Receipt::is_valid(&folder, name, token);
        let receipt = Receipt::issue(&folder, "a.lck", 7).unwrap();
        assert!(is_valid("a.lck", 7) && !is_valid("a.lck", 8) && !is_valid("b.lck", 7));
        receipt.withdraw();
        assert!(!is_valid("a.lck", 7));
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);

        let of_a_crashed_lender = Receipt::issue(&folder, "a.lck", 9).unwrap();
        of_a_crashed_lender.file.unlock().unwrap();
        assert!(folder.has("a.lck.9.lent") && !is_valid("a.lck", 9));
    }
}
