//! What `#[derive(Element)]` calls.

use super::Element;

/// Stops the compilation unless a field of type `F` fills the `room` up to whatever comes next.
pub const fn forbid_padding<S, F: Element>(_field: fn(&S) -> *const F, name: &str, room: usize) {
    let gap = room - size_of::<F>();
    if gap == 0 {
        return;
    }
    // `panic!` cannot format numbers at compile time.
    let mut message = Message { bytes: [0; 512], len: 0 };
    message.push("an element cannot have hidden padding: add a field `_pad: [u8; ");
    message.push_number(gap);
    message.push("]` after `");
    message.push(name);
    message.push("`");
    match str::from_utf8(message.bytes.split_at(message.len).0) {
        Ok(text) => panic!("{}", text),
        Err(_) => unreachable!(),
    }
}

struct Message {
    bytes: [u8; 512],
    len: usize,
}

impl Message {
    const fn push(&mut self, text: &str) {
        let free = self.bytes.split_at_mut(self.len).1;
        free.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        self.len += text.len();
    }

    const fn push_number(&mut self, number: usize) {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.bytes[self.len] = b'0' + (number % 10) as u8;
        self.len += 1;
    }
}
