//! The keys, which hide and reveal IDs, and their own text.

use core::fmt;
use core::str::FromStr;
use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use aes::Aes128;
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use zeroize::Zeroizing;

use super::block::{Block, Hideable, Plain, constant};
use super::public::{Hidden, KEY_NUMBERS, Public};
use crate::error::{Error, ErrorKind};
use crate::object_id::ObjectId;
use crate::os;
use crate::snowflake::Snowflake;
use crate::text::{Prefix, hex};

const VARIABLE: &str = "COREFLAKE_KEYS";

/// The secret keys that hide and reveal IDs. Clones are cheap, and share the keys.
///
/// Their text is one or more keys of the form `NUMBER:32 hex digits`, with commas, spaces or line
/// ends between them. The first key hides, and all of them reveal. `coreflake public key` and
/// [`generate`](Self::generate) make one.
///
/// No key appears in `Debug` or in an error. The keys are wiped when the last clone is dropped.
#[derive(Clone)]
pub struct Keys(Arc<Ciphers>);

struct Ciphers {
    hiding_number: u8,
    hiding: Box<Aes128>,
    /// Indexed by the key's number.
    revealing: [Option<Box<Aes128>>; KEY_NUMBERS],
}

impl Keys {
    /// Makes the text of a new key, from the operating system's random bytes.
    ///
    /// # Errors
    /// If `number` is above 31, or the operating system gives no random bytes.
    pub fn generate(number: u8) -> Result<String, Error> {
        if usize::from(number) >= KEY_NUMBERS {
            return Err(Error::setting(format_args!(
                "key number {number} is out of range: use 0 to 31"
            )));
        }
        Ok(format!("{number}:{:032x}", u128::from_ne_bytes(os::random_bytes()?)))
    }

    /// Reads the keys from the environment variable `COREFLAKE_KEYS`.
    ///
    /// # Errors
    /// If the variable is not set, or does not hold keys.
    pub fn from_env() -> Result<Self, Error> {
        let text = env::var_os(VARIABLE).ok_or_else(|| {
            Error::setting(format_args!(
                "{VARIABLE} is not set: `coreflake public key` makes a key"
            ))
        })?;
        Self::from_bytes(Zeroizing::new(text.into_encoded_bytes()), VARIABLE)
    }

    /// Reads the keys from a file.
    ///
    /// # Errors
    /// If the file cannot be read, or does not hold keys.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        // The path stays out of the message, because it may be a key in the wrong place.
        let bytes = fs::read(path).map_err(|cause| {
            Error::caused_by(ErrorKind::InvalidSetting, "cannot read the file of keys", cause)
        })?;
        Self::from_bytes(Zeroizing::new(bytes), "the file of keys")
    }

    fn from_bytes(bytes: Zeroizing<Vec<u8>>, source: &str) -> Result<Self, Error> {
        let text = str::from_utf8(&bytes).map_err(|_| Error::setting("it is not UTF-8"));
        text.and_then(str::parse)
            .map_err(|cause| Error::setting(format_args!("{source} is not valid: {cause}")))
    }

    /// The numbers of the keys, from the lowest.
    pub fn numbers(&self) -> impl Iterator<Item = u8> {
        (0..).zip(&self.0.revealing).filter_map(|(number, key)| key.as_ref().map(|_| number))
    }

    /// The public form of `id`, under the first key. It is the same each time.
    #[inline]
    pub fn hide<I: Hideable>(&self, id: I) -> Public<I> {
        Public::new(self.encrypt(id.into().to_block(I::CONSTANT)))
    }

    /// The ID that `public` stands for.
    ///
    /// # Errors
    /// [`InvalidId`](ErrorKind::InvalidId), if the ID was forged or mistyped, or was made for another
    /// type or under a key that is not one of these.
    #[inline]
    pub fn reveal<I: Hideable>(&self, public: Public<I>) -> Result<I, Error> {
        I::Plain::from_block(self.decrypt(public.0)?, I::CONSTANT).map(I::from).ok_or(NOT_REAL)
    }

    /// The text that [`hide`](Self::hide) gives for an ID type with this prefix, or with none.
    pub fn hide_any(&self, prefix: Option<Prefix>, id: AnyId) -> String {
        let block = match id {
            AnyId::Snowflake(id) => to_block(id, prefix),
            AnyId::ObjectId(id) => to_block(id, prefix),
        };
        self.encrypt(block).to_text(prefix).as_str().into()
    }

    /// Reveals a public ID of any type, and returns its prefix too.
    ///
    /// This is for tools. A service should call [`reveal`](Self::reveal), which takes only the one
    /// type that it expects.
    ///
    /// # Errors
    /// If `text` is not a public ID that these keys made.
    pub fn reveal_any(&self, text: &str) -> Result<(Option<Prefix>, AnyId), Error> {
        let prefix = Prefix::of(text)?;
        let block = self.decrypt(Hidden::parse(text, prefix)?)?;
        let id = from_block(block, prefix).map(AnyId::Snowflake);
        let id = id.or_else(|| from_block(block, prefix).map(AnyId::ObjectId));
        Ok((prefix, id.ok_or(NOT_REAL)?))
    }

    #[inline]
    fn encrypt(&self, block: Block) -> Hidden {
        let mut block = block.into();
        self.0.hiding.encrypt_block(&mut block);
        Hidden { key_number: self.0.hiding_number, block: block.into() }
    }

    #[inline]
    fn decrypt(&self, hidden: Hidden) -> Result<Block, Error> {
        let Some(Some(cipher)) = self.0.revealing.get(usize::from(hidden.key_number)) else {
            let message = "the public ID is not valid: there is no key with its number";
            return Err(Error::fixed(ErrorKind::InvalidId, message));
        };
        let mut block = hidden.block.into();
        cipher.decrypt_block(&mut block);
        Ok(block.into())
    }
}

/// An ID of either kind that has a public form, for [`Keys::hide_any`] and [`Keys::reveal_any`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AnyId {
    /// A Snowflake.
    Snowflake(Snowflake),
    /// An ObjectId.
    ObjectId(ObjectId),
}

fn to_block<P: Plain>(id: P, prefix: Option<Prefix>) -> Block {
    id.to_block(constant(P::KIND, prefix))
}

fn from_block<P: Plain>(block: Block, prefix: Option<Prefix>) -> Option<P> {
    P::from_block(block, constant(P::KIND, prefix))
}

const NOT_REAL: Error = Error::fixed(
    ErrorKind::InvalidId,
    "the public ID is not valid: it is mistyped or forged, or was made for another type or under another key",
);

/// An error names a key by its position, and never quotes the text.
impl FromStr for Keys {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut first = None;
        let mut revealing = [const { None }; KEY_NUMBERS];
        let is_gap = |found: char| found.is_whitespace() || matches!(found, ',' | '\u{feff}');
        for (key, position) in text.split(is_gap).filter(|key| !key.is_empty()).zip(1_usize..) {
            let (number, cipher) = parse_key(key).ok_or_else(|| {
                Error::setting(format_args!(
                    "the key at position {position} is not a number from 0 to 31, a colon and 32 hex digits"
                ))
            })?;
            first.get_or_insert_with(|| (number, cipher.clone()));
            if revealing[usize::from(number)].replace(cipher).is_some() {
                return Err(Error::setting(format_args!("two keys have the number {number}")));
            }
        }
        let (hiding_number, hiding) = first
            .ok_or_else(|| Error::setting("there is no key: `coreflake public key` makes one"))?;
        Ok(Self(Arc::new(Ciphers { hiding_number, hiding, revealing })))
    }
}

fn parse_key(text: &str) -> Option<(u8, Box<Aes128>)> {
    let (number, digits) = text.split_once(':')?;
    let number = number.parse().ok().filter(|number| usize::from(*number) < KEY_NUMBERS)?;
    let (eights @ [_, _, _, _], []) = digits.as_bytes().as_chunks() else { return None };
    let mut key = Zeroizing::new([0; 16]);
    for (bytes, digits) in key.as_chunks_mut().0.iter_mut().zip(eights) {
        *bytes = hex::decode(*digits)?.to_be_bytes();
    }
    Some((number, Box::new(Aes128::new((&*key).into()))))
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys")
            .field("hiding", &self.0.hiding_number)
            .field("revealing", &Vec::from_iter(self.numbers()))
            .finish_non_exhaustive()
    }
}

/// The cipher wipes itself only while its `zeroize` feature is on, so this fails to compile otherwise.
const _: fn(&Aes128) -> &dyn zeroize::ZeroizeOnDrop = |cipher| cipher;
